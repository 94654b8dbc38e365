"""`chipsim train`."""

from typing import Annotated

from chipsim.cli import options
from chipsim.cli.options import option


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
    idle: options.Idle = None,
    seed: options.SeedIfGiven = None,
    die: options.DieIfGiven = None,
    runs: options.Runs = 1,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
    trace: Annotated[
        str | None, option("--trace", "FILE", "Write waveforms to a .vcd or .fst file.")
    ] = None,
    trace_patterns: Annotated[
        str | None,
        option("--trace-patterns", "A:B", "Patterns to trace: by default 0:8, and : for all."),
    ] = None,
    trace_time: Annotated[
        str | None, option("--trace-time", "A:B", "Hardware times to trace, instead.")
    ] = None,
    trace_trigger: Annotated[
        str | None,
        option(
            "--trace-trigger", "EVENT", "Trace round the first fault, wrong answer or bus-error."
        ),
    ] = None,
    signals: options.Signals = None,
    plot: Annotated[
        str | None, option("--plot", "FILE", "Draw the run in a .png, .svg or .pdf file.")
    ] = None,
    save: Annotated[
        str | None,
        option("--save", "FILE", "Write a checkpoint: at the end, on Ctrl-C, and on the way."),
    ] = None,
    resume: Annotated[
        str | None,
        option("--resume", "FILE", "Go on with a checkpoint's machine; limits are totals."),
    ] = None,
    load: options.Load = None,
    as_json: options.Json = False,
    no_weights: options.NoWeights = False,
) -> None:
    """Train a network: until it converges, unless --patterns or --duration is given."""
    from chipsim.cli import runs as running

    running.train_each(
        task,
        runs,
        as_json,
        no_weights,
        (),
        **dict(board=board, rule=rule, layers=layers, connect=connect, target=target, test=test),
        **dict(patterns=patterns, duration=duration, idle=idle, seed=seed, die=die),
        **dict(settings=options.assignments(settings), without=without, faults=faults),
        **dict(trace=trace, trace_patterns=trace_patterns, trace_time=trace_time, plot=plot),
        **dict(trace_trigger=trace_trigger, signals=signals, save=save, resume=resume, load=load),
    )
