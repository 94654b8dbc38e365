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
    seed: options.Seed = 0,
    die: options.Die = 0,
    settings: options.Set = None,
    without: options.Without = None,
    faults: options.Faults = None,
) -> None:
    """Train a network, and write it as a netlist that `ngspice -b` runs."""
    from chipsim import api
    from chipsim.cli import progress, summary
    from chipsim.files import check_output
    from chipsim.interop import spice
    from chipsim.spec.board import load_board
    from chipsim.spec.task import load_task

    loaded = load_task(task, target)
    spice.checked_row(row, loaded)
    if board is not None:
        spice.refuse_software(load_board(board))
    if output is not None:
        check_output(output, filter(None, [task, board]))
    with progress.showing(f"seed {seed}") as shown:
        result = api.train(
            loaded,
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
    netlist = spice.export_spice(result, output, row=row)
    print(summary.of_run(result), file=sys.stderr)
    if output is None:
        print(netlist, end="")
