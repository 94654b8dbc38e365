"""`chipsim sweep`."""

import json
from typing import Annotated

import chipsim
from chipsim.cli import options
from chipsim.errors import SpecError


def _axes(written: list[str] | None) -> dict[str, str]:
    """A setting that is varied twice takes the values of both."""
    axes = options.assignments(written, "--vary", "chip.weight_bits=2,3,4")
    return {name: ",".join(values) for name, values in axes.items()}


def sweep(
    task: options.Task,
    vary: Annotated[
        list[str] | None,
        options.option("--vary", "KEY=A,B", "A setting's values. Several settings make a grid."),
    ] = None,
    dies: options.Dies = 1,
    runs: options.RunsADie = 1,
    threshold: options.Threshold = "90",
    board: options.Board = None,
    rule: options.Rule = None,
    layers: options.Layers = None,
    connect: options.Connect = None,
    target: options.Target = None,
    test: options.Test = None,
    patterns: options.Patterns = None,
    duration: options.Duration = None,
    idle: options.Idle = None,
    seed: options.Seed = 0,
    die: options.Die = 0,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
    load: options.Load = None,
    csv: options.Csv = None,
    plot: options.StudyPlot = None,
    as_json: options.Json = False,
    jobs: options.Jobs = None,
    scheduler: options.Scheduler = None,
    keep_in: options.KeepIn = None,
) -> None:
    """Train over a grid of settings and many dies, and report the score and the yield."""
    from chipsim.cli import study_progress, study_tables

    with study_progress.showing("sweeping") as shown:
        lines = chipsim.sweep(
            task,
            _axes(vary),
            dies=dies,
            runs=runs,
            threshold=threshold,
            csv=csv,
            plot=plot,
            **dict(board=board, rule=rule, layers=layers, connect=connect, target=target),
            **dict(test=test, patterns=patterns, duration=duration, idle=idle, seed=seed, die=die),
            **dict(settings=options.assignments(settings), without=without, faults=faults),
            **dict(load=load, jobs=jobs, scheduler=scheduler, keep_in=keep_in, progress=shown),
        )
    print("\n".join(map(json.dumps, lines)) if as_json else study_tables.of_sweep(lines))
    if refused := [line["error"] for line in lines if line["score"] is None]:
        raise SpecError(f"{len(refused):,} of {len(lines):,} points could not run: {refused[0]}")
    study_tables.raise_failures(lines)
