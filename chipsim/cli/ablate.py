"""`chipsim ablate`."""

import json

import chipsim
from chipsim.cli import options


def ablate(
    task: options.Task,
    dies: options.Dies = 10,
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
    """Switch each impairment off alone and on alone, and rank what each costs."""
    from chipsim.cli import study_progress, study_tables

    with study_progress.showing("ablating") as shown:
        lines = chipsim.ablate(
            task,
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
    print("\n".join(map(json.dumps, lines)) if as_json else study_tables.of_ablation(lines))
    study_tables.raise_failures(study_tables.ablation_cases(lines).values())
