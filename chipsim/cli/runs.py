"""Training once for each seed, and printing the results."""

import json
from typing import Any

from chipsim import api
from chipsim.cli import progress, summary
from chipsim.errors import RunError, SpecError
from chipsim.spec.numbers import whole_number
from chipsim.spec.task import TaskSource, load_task

_OUTPUTS = ("trace", "save", "plot")


def _for_seed(options: dict[str, Any], seed: int, runs: int) -> dict[str, Any]:
    named = {
        name: str(options[name]) for name in (*_OUTPUTS, "resume", "load") if options.get(name)
    }
    for name, path in named.items():
        if name in _OUTPUTS and runs > 1 and "{seed}" not in path:
            raise SpecError(f"{runs} runs would all write {path}; put {{seed}} in its name")
    filled = {name: path.replace("{seed}", str(seed)) for name, path in named.items()}
    # One resumed run has its checkpoint's seed, unless another is named.
    return {**options, **filled, "seed": seed if runs > 1 else options.get("seed")}


def train_each(
    task: TaskSource, runs: int, as_json: bool, no_weights: bool, **options: Any
) -> None:
    first, runs = options.get("seed") or 0, whole_number(runs, "--runs", low=1)
    if runs > 1 and not options.get("load"):  # read a file only once
        task, options["target"] = load_task(task, options.get("target")), None
    scores, failure = [], None
    for seed in range(first, first + runs):
        try:
            with progress.showing(f"seed {seed}" if runs > 1 else "training") as shown:
                result = api.train(task, progress=shown, **_for_seed(options, seed, runs))
        except RunError as error:  # the other seeds may fare better
            failure = RunError(f"seed {seed}: {error}") if runs > 1 else error
            if as_json:
                name, die = getattr(task, "name", task), options.get("die") or 0
                print(
                    json.dumps({"task": str(name), "seed": seed, "die": die, "error": str(error)}),
                    flush=True,
                )
            elif runs > 1:
                print(f"{failure}\n")
            continue
        if as_json:
            fields = result.as_dict()
            if no_weights:
                del fields["weights"]
            print(json.dumps(fields, allow_nan=False), flush=True)
        else:
            print(summary.of_run(result), end="\n\n" if runs > 1 else "\n", flush=True)
        scores.append((result.converged, result.percent_correct, result.test_percent_correct))
    if runs > 1 and scores and not as_json:
        print(summary.of_runs(scores))
    if failure:
        raise failure
