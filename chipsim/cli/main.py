"""The `chipsim` command, and its exit status."""

import sys
from typing import Annotated

import typer

import chipsim
from chipsim.cli import (
    ablate,
    boards,
    export,
    init,
    instrument,
    maxcut,
    plot,
    reproduce,
    run,
    selftest,
    serve,
    sweep,
    train,
)
from chipsim.cli.output import BAD_INPUT, RUN_FAILED, standard_streams
from chipsim.errors import ChipsimError, RunError

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(train.train)
app.command()(init.init)
app.command()(run.run)
app.command()(sweep.sweep)
app.command()(ablate.ablate)
app.command()(boards.boards)
app.command()(reproduce.reproduce)
app.add_typer(export.app, name="export")
app.command()(plot.plot)
app.command()(selftest.selftest)
app.command()(serve.serve)
app.command()(maxcut.maxcut)
app.command()(instrument.instrument)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"chipsim {chipsim.__version__}")
        raise typer.Exit


@app.callback()
def _chipsim(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Emulate analog learning machines, cycle by cycle."""


def main(arguments: list[str] | None = None) -> None:
    try:
        with standard_streams():
            app(arguments, prog_name="chipsim")
    except ChipsimError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(RUN_FAILED if isinstance(error, RunError) else BAD_INPUT)
