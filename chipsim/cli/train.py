"""`chipsim train`."""

import json
from typing import Annotated

import typer

from chipsim.cli import options
from chipsim.cli.options import option
from chipsim.errors import SpecError


def _for_seed(path: str | None, seed: int, runs: int) -> str | None:
    if path is not None and runs > 1 and "{seed}" not in path:
        raise SpecError(f"{runs} runs would all write {path}; put {{seed}} in its name")
    return path and path.replace("{seed}", str(seed))


def train(
    task: options.Task,
    board: options.Board = None,
    rule: options.Rule = None,
    layers: options.Layers = None,
    connect: options.Connect = None,
    target: options.Target = None,
    test: options.Test = None,
    patterns: options.Patterns = None,
    duration: options.Duration = None,
    seed: options.Seed = 0,
    die: options.Die = 0,
    runs: options.Runs = 1,
    settings: options.Set = None,
    without: options.Without = None,
    trace: Annotated[
        str | None, option("--trace", "FILE", "Write waveforms to a .vcd file.")
    ] = None,
    trace_patterns: Annotated[
        str | None,
        option("--trace-patterns", "A:B", "Patterns to trace: by default 0:8, and : for all."),
    ] = None,
    signals: Annotated[list[str] | None, option("--signals", "GLOB", "Signals to trace.")] = None,
    as_json: options.Json = False,
    no_weights: Annotated[
        bool, typer.Option("--no-weights", help="Leave the matrix out of the JSON.")
    ] = False,
) -> None:
    """Train a network: until it converges, unless --patterns or --duration is given."""
    from chipsim import api
    from chipsim.cli import progress, summary
    from chipsim.spec.numbers import whole_number
    from chipsim.spec.task import load_task

    seeds = range(seed, seed + whole_number(runs, "--runs", low=1))
    loaded = load_task(task, target)
    scores = []
    for run_seed in seeds:
        with progress.showing(f"seed {run_seed}") as report_progress:
            result = api.train(
                loaded,
                board=board,
                rule=rule,
                layers=layers,
                connect=connect,
                test=test,
                patterns=patterns,
                duration=duration,
                seed=run_seed,
                die=die,
                settings=options.assignments(settings),
                without=without or (),
                trace=_for_seed(trace, run_seed, runs),
                trace_patterns=trace_patterns,
                signals=signals,
                progress=report_progress,
            )
        if as_json:
            fields = result.as_dict()
            if no_weights:
                del fields["weights"]
            print(json.dumps(fields, allow_nan=False), flush=True)
        else:
            print(summary.of_run(result), end="\n\n" if runs > 1 else "\n", flush=True)
        scores.append((result.converged, result.percent_correct, result.test_percent_correct))
    if runs > 1 and not as_json:
        print(summary.of_runs(scores))
