"""`chipsim export`."""

import sys
from typing import Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Write for other tools.")


@app.command()
@options.passing_on(*options.TRAINING)
def spice(
    task: options.Task = "xor",
    output: Annotated[
        str | None, option("--output", "FILE", "Write here, and not to standard output.")
    ] = None,
    row: Annotated[int, option("--row", "N", "The row to present, counted from 0.")] = 0,
    **keywords: Any,
) -> None:
    """Train a network, and write it as a netlist that `ngspice -b` runs."""
    from chipsim import api
    from chipsim.cli import progress, summary
    from chipsim.files import check_output
    from chipsim.interop.spice.netlist import checked_row, export_spice, refuse_software
    from chipsim.sim.inputs import input_files
    from chipsim.spec.board import load_board
    from chipsim.spec.task import TaskSource, load_task

    source: TaskSource = task
    board, load = keywords.get("board"), keywords.get("load")
    if load is None:  # else the file is scaled as the checkpoint's was
        source = load_task(task, keywords.pop("target", None))
        checked_row(row, source)
    if board is not None:
        refuse_software(load_board(board))
    if output is not None:
        check_output(output, input_files(task, load, board=board))
    with progress.showing("training") as shown:
        result = api.train(source, progress=shown, **keywords)
    netlist = export_spice(result, output, row=row)
    print(summary.of_run(result), file=sys.stderr)
    if output is None:
        print(netlist, end="")
