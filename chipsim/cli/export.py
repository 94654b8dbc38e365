"""`chipsim export`."""

import sys
from typing import Annotated

import typer

from chipsim.cli import options
from chipsim.cli.options import option

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write for other tools.")


@app.command()
def spice(
    task: options.Task = "xor",
    output: Annotated[
        str | None, option("--output", "FILE", "Write here, and not to standard output.")
    ] = None,
    row: Annotated[int, option("--row", "N", "The row to present, counted from 0.")] = 0,
    board: options.Board = None,
    rule: options.Rule = None,
    layers: options.Layers = None,
    connect: options.Connect = None,
    target: options.Target = None,
    patterns: options.Patterns = None,
    duration: options.Duration = None,
    seed: options.SeedIfGiven = None,
    die: options.DieIfGiven = None,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
    load: options.Load = None,
) -> None:
    """Train a network, and write it as a netlist that `ngspice -b` runs."""
    from chipsim import api
    from chipsim.cli import progress, summary
    from chipsim.files import check_output
    from chipsim.interop.spice.netlist import checked_row, export_spice, refuse_software
    from chipsim.sim.request import Request
    from chipsim.spec.board import load_board
    from chipsim.spec.task import TaskSource, load_task

    source: TaskSource = task
    if load is None:  # else the file is scaled as the checkpoint's was
        source, target = load_task(task, target), None
        checked_row(row, source)
    if board is not None:
        refuse_software(load_board(board))
    if output is not None:
        check_output(output, [task, *Request(task=task, board=board, load=load).files()])
    with progress.showing("training") as shown:
        result = api.train(
            source,
            target=target,
            load=load,
            board=board,
            rule=rule,
            layers=layers,
            connect=connect,
            patterns=patterns,
            duration=duration,
            seed=seed,
            die=die,
            settings=options.assignments(settings),
            without=without or (),
            faults=faults or (),
            progress=shown,
        )
    netlist = export_spice(result, output, row=row)
    print(summary.of_run(result), file=sys.stderr)
    if output is None:
        print(netlist, end="")
