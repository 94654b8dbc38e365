"""`chipsim boards`."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option
from chipsim.cli.output import aligned

if TYPE_CHECKING:
    from chipsim.spec.settings import Settings


@options.passing_on(options.RULE, options.LAYERS, options.CONNECT, options.SET)
def boards(
    name: Annotated[
        str | None, typer.Argument(help="A board, or a TOML file. Default: all.")
    ] = None,
    task: Annotated[
        str | None, option("--task", "TASK", "Show its rule.* defaults, and its placement.")
    ] = None,
    *,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """List a board's settings, with values, units and origins."""
    from chipsim.cli import placement
    from chipsim.spec.board import BUILT_IN, load_board
    from chipsim.spec.catalogue import CHIP
    from chipsim.spec.chips import chip_name
    from chipsim.spec.layout import layout_for
    from chipsim.spec.lesson import plan_lesson
    from chipsim.spec.settings import Settings
    from chipsim.spec.task import load_task

    rule, layers, connect = map(keywords.get, ("rule", "layers", "connect"))
    for board in map(load_board, [name] if name else BUILT_IN):
        settings = Settings.of(board, keywords.get("settings", {}))
        lesson = plan_lesson(load_task(task or "xor"), board, rule, layers, connect, settings.room)
        settings = lesson.with_defaults(settings)
        rows = list(_rows(settings))
        placed: dict[str, Any] = {}
        if (task or layers) and (board.machine == CHIP if name else board.is_cascade):
            layout = layout_for(settings, lesson.network)
            placed = {
                "placement": layout.place(lesson.network).tolist(),
                "chips": [chip_name(*chip) for chip in layout.chips],
            }
        if as_json:
            rows += [{"board": board.name, **placed}] if placed else []
            print(*map(json.dumps, rows), sep="\n")
            continue
        print(f"{board.name}: {board.description}")
        print(f"rule.* defaults are for {lesson.task.name} under {lesson.rule}\n")
        print(*_table(rows), sep="\n")
        if placed:
            print("", *placement.of_network(lesson.network, **placed), sep="\n")
        print()


def _rows(settings: "Settings") -> Iterator[dict[str, Any]]:
    for name, entry in settings.entries().items():
        setting = settings.board.catalogue[name]
        yield {
            "board": settings.board.name,
            "setting": name,
            "value": setting.show(entry.value),
            "unit": setting.unit,
            "origin": entry.origin,
            "source": entry.source,
            "meaning": setting.meaning,
        }


def _table(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    table = [("setting", "value", "unit", "origin", "meaning (source)")]
    for row in rows:
        meaning = f"{row['meaning']} ({row['source']})".removesuffix(" ()")
        table.append((row["setting"], row["value"], row["unit"] or "-", row["origin"], meaning))
    return aligned(table)
