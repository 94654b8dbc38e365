"""`chipsim maxcut`."""

import json
import statistics
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option
from chipsim.cli.output import labelled
from chipsim.errors import RunError

if TYPE_CHECKING:
    from chipsim.studies.maxcut import Cut


@options.passing_on(options.SIGNALS, *options.MACHINE)
def maxcut(
    file: Annotated[
        str, typer.Argument(help="A line `nodes edges`, then `i j weight` for each edge.")
    ],
    anneals: Annotated[
        str | None, option("--anneals", "N", "By default 2,000, and fewer on a large graph.")
    ] = None,
    board: Annotated[
        str, option("--board", "NAME", "cascade, learning-chip, or a TOML file.")
    ] = "cascade",
    rule: Annotated[
        str, option("--rule", "NAME", "The anneal: noise-gain, boltzmann or mean-field.")
    ] = "noise-gain",
    trace: Annotated[
        str | None, option("--trace", "FILE", "Write the first eight anneals to a .vcd file.")
    ] = None,
    *,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Anneal a weighted graph on the chips, to find its largest cut."""
    from chipsim.cli import progress
    from chipsim.studies import maxcut as study

    try:
        with progress.showing("annealing") as shown:
            result = study.maxcut(
                file,
                anneals=anneals,
                board=board,
                rule=rule,
                trace=trace,
                progress=shown,
                **keywords,
            )
    except RunError as error:
        if as_json:
            run = {name: keywords.get(name, 0) for name in ("seed", "die")}
            print(json.dumps({"graph": file, **run, "error": str(error)}))
        raise
    print(json.dumps(result.as_dict(), allow_nan=False) if as_json else _in_words(result))


def _in_words(result: "Cut") -> str:
    from chipsim import units
    from chipsim.cli.placement import of_chips

    seconds = result.hardware_seconds_by_step
    rows = [
        ("best cut", f"{result.cut:.15g}"),
        ("found by", f"{result.cuts.count(result.cut):,} of {result.anneals:,} anneals"),
        ("mean cut", f"{statistics.fmean(result.cuts):.6g}"),
        ("sides", "".join(map(str, result.sides))),
        ("chips", of_chips(result.chips)),
        *result.schedule.items(),
        ("faults", ", ".join(result.faults)),
        ("hardware time", units.show(result.hardware_seconds, "s")),
        ("  annealing", units.show(seconds["3"], "s")),
        ("  loading weights", units.show(seconds["setup"], "s")),
        ("wall time", units.show(result.wall_seconds, "s")),
        ("trace", result.trace),
        *(("warning", warning) for warning in result.warnings),
    ]
    heading = (
        f"{result.graph} on {result.board}: {result.rule}, {result.nodes:,} nodes, "
        f"{result.edges:,} edges, seed {result.seed}, die {result.die}"
    )
    return labelled(heading, [(label, text) for label, text in rows if text])
