"""`chipsim boards`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

import typer

from chipsim.cli import options
from chipsim.cli.options import option


def _print_rows(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )


def boards(
    name: Annotated[
        str | None, typer.Argument(help="A board, or a TOML file. Default: all.")
    ] = None,
    task: Annotated[
        str | None, option("--task", "TASK", "Show its rule.* defaults, and its placement.")
    ] = None,
    rule: options.Rule = None,
    layers: options.Layers = None,
    connect: options.Connect = None,
    settings: options.Set = None,
    as_json: options.Json = False,
) -> None:
    """List every setting of a board, with its value, unit and origin."""
    from chipsim.cli import placement
    from chipsim.spec.board import BUILT_IN, load_board
    from chipsim.spec.catalogue import CHIP
    from chipsim.spec.chips import chip_name
    from chipsim.spec.layout import layout_for
    from chipsim.spec.lesson import plan_lesson
    from chipsim.spec.settings import Settings
    from chipsim.spec.task import load_task

    for board in map(load_board, [name] if name else BUILT_IN):
        resolved = Settings.of(board, options.assignments(settings))
        lesson = plan_lesson(load_task(task or "xor"), board, rule, layers, connect, resolved.room)
        resolved = lesson.with_defaults(resolved)
        rows: list[dict[str, Any]] = [
            {
                "board": board.name,
                "setting": key,
                "value": board.catalogue[key].show(entry.value),
                "unit": board.catalogue[key].unit,
                "origin": entry.origin,
                "source": entry.source,
                "meaning": board.catalogue[key].meaning,
            }
            for key, entry in resolved.entries().items()
        ]
        placed: dict[str, Any] = {}
        if (task or layers) and (board.machine == CHIP if name else board.is_cascade):
            layout = layout_for(resolved, lesson.network)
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
        table = [
            (
                r["setting"],
                r["value"],
                r["unit"] or "-",
                r["origin"],
                f"{r['meaning']} ({r['source']})".removesuffix(" ()"),
            )
            for r in rows
        ]
        _print_rows([("setting", "value", "unit", "origin", "meaning (source)"), *table])
        if placed:
            print("", *placement.of_network(lesson.network, **placed), sep="\n")
        print()
