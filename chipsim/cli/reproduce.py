"""`chipsim reproduce`."""

import json
import sys
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option
from chipsim.cli.output import CHECK_FAILED

_MARKS = {
    "fitted": "fitted",
    "by_construction": "by construction",
    "open_question": "open question",
}
_WIDTH_IN_A_FILE = 170


def _cells(row: Mapping[str, Any]) -> dict[str, str]:
    marks = [f"({text})" for key, text in _MARKS.items() if row[key]]
    cells = {"claim": "\n".join([row["claim"], *marks]), "published": row["published"]}
    if "holds" not in row:
        return {**cells, "runs": str(row["runs"])}
    yes, no = ("answered", "UNDECIDED") if row["open_question"] else ("yes", "NO")
    return {
        **cells,
        "measured (95% interval)": row["measured"].replace("; ", "\n"),
        "tolerance": "our test: " * row["our_test"] + row["tolerance"].replace("; ", "\n"),
        "holds": yes if row["holds"] else no,
    }


def _print_table(rows: Sequence[Mapping[str, Any]]) -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table

    table = Table(box=box.HORIZONTALS, show_lines=True, show_edge=False, pad_edge=False)
    for heading in _cells(rows[0]):
        table.add_column(heading, no_wrap=heading in ("claim", "holds"), overflow="fold")
    for row in rows:
        table.add_row(*_cells(row).values(), style=None if row.get("holds", True) else "bold red")
    width = None if sys.stdout.isatty() else _WIDTH_IN_A_FILE
    Console(width=width, markup=False, emoji=False, highlight=False).print(table)


@options.passing_on(options.TEST, options.TARGET)
def reproduce(
    claims: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[CLAIM]...", help="Claims, or groups such as table-1. Default: all."
        ),
    ] = None,
    seed: Annotated[int, option("--seed", "N", "Another seed gives other runs and dies.")] = 0,
    figures: Annotated[
        str | None, option("--figures", "DIR", "Draw the papers' plots into this folder.")
    ] = None,
    train: Annotated[
        str | None, option("--train", "FILE", "Beats for 21-10-5. Default: synthetic ones.")
    ] = None,
    *,
    listing: Annotated[bool, typer.Option("--list", help="List the claims; run nothing.")] = False,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Run the papers' experiments, and say whether each claim holds."""
    from chipsim import api
    from chipsim.cli import progress
    from chipsim.studies.beats import load_beats
    from chipsim.studies.reproduce import choose_claims

    if listing:
        rows = [claim.listing() for claim in choose_claims(claims or (), load_beats(0))]
    else:
        with progress.showing("reproducing") as shown:
            rows = api.reproduce(
                claims or (), seed=seed, figures=figures, train=train, progress=shown, **keywords
            )
    failed = [row["claim"] for row in rows if not row.get("holds", True)]
    if as_json:
        print(*(json.dumps(row, allow_nan=False) for row in rows), sep="\n")
    else:
        _print_table(rows)
    if not as_json and not listing:
        but = f"; not {', '.join(failed)}" if failed else ""
        print(f"\nSeed {seed}: {len(rows) - len(failed)} of {len(rows)} claims hold{but}.")
        if figures is not None:
            print(f"The figures are in {figures}.")
    if failed:
        raise typer.Exit(CHECK_FAILED)
