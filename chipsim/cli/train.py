"""`chipsim train`."""

import json
from typing import Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option
from chipsim.errors import RunError, SpecError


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
    idle: Annotated[
        str | None, option("--idle", "T1,T2", "Then leave it alone, and score at these times.")
    ] = None,
    seed: options.Seed = 0,
    die: options.Die = 0,
    runs: options.Runs = 1,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
    trace: Annotated[
        str | None, option("--trace", "FILE", "Write waveforms to a .vcd file.")
    ] = None,
    trace_patterns: Annotated[
        str | None,
        option("--trace-patterns", "A:B", "Patterns to trace: by default 0:8, and : for all."),
    ] = None,
    trace_time: Annotated[
        str | None, option("--trace-time", "A:B", "Hardware times to trace, instead.")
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
    keywords: dict[str, Any] = {
        **dict(board=board, rule=rule, layers=layers, connect=connect, test=test, die=die),
        **dict(patterns=patterns, duration=duration, idle=idle, without=without or ()),
        **dict(trace_patterns=trace_patterns, trace_time=trace_time, signals=signals),
        "faults": faults or (),
        "settings": options.assignments(settings),
    }
    scores, failure = [], None
    for run_seed in seeds:
        try:
            with progress.showing(f"seed {run_seed}") as shown:
                result = api.train(
                    loaded,
                    seed=run_seed,
                    trace=_for_seed(trace, run_seed, runs),
                    progress=shown,
                    **keywords,
                )
        except RunError as error:  # the other seeds may fare better
            failure = RunError(f"seed {run_seed}: {error}") if runs > 1 else error
            if as_json:
                print(
                    json.dumps(
                        {"task": loaded.name, "seed": run_seed, "die": die, "error": str(error)}
                    ),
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
