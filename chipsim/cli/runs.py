"""Training once for each seed, and printing the results."""

import json
from collections.abc import Sequence
from typing import Any

from chipsim import api
from chipsim.cli import progress, summary
from chipsim.cli.forecast import forecasting
from chipsim.errors import ChipsimError, RunError
from chipsim.sim.result import Result
from chipsim.sim.seeds import each_seed
from chipsim.spec.task import TaskSource


def _written(result: Result, as_json: bool, no_weights: bool) -> str:
    if not as_json:
        return summary.of_run(result)
    fields = result.as_dict()
    if no_weights:
        del fields["weights"]
    return json.dumps(fields, allow_nan=False)


def train_each(
    task: TaskSource,
    runs: int,
    as_json: bool,
    no_weights: bool,
    read_files: Sequence[str],
    **options: Any,
) -> None:
    scores, failure = [], None
    with forecasting(runs) as forecast:
        for seed, source, seeded in each_seed(task, runs, options, read_files):
            try:
                with progress.showing(
                    f"seed {seed}" if runs > 1 else "training", forecast
                ) as shown:
                    result = api.train(source, progress=shown, **seeded)
            except RunError as error:  # the other seeds may fare better
                failure = RunError(f"seed {seed}: {error}") if runs > 1 else error
                if as_json:
                    run = {"task": str(task), "seed": seed, "die": seeded.get("die", 0)}
                    print(json.dumps({**run, "error": str(error)}))
                elif runs > 1:
                    print(f"{failure}\n")
                continue
            except ChipsimError as error:
                if error.result is not None:
                    print(_written(error.result, as_json, no_weights))
                raise
            gap = "\n" if runs > 1 and not as_json else ""
            print(_written(result, as_json, no_weights) + gap, flush=True)
            scores.append((result.converged, result.percent_correct, result.test_percent_correct))
    if runs > 1 and scores and not as_json:
        print(summary.of_runs(scores))
    if failure:
        raise failure
