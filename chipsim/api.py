"""The public functions."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from chipsim.sim.result import Result
from chipsim.sim.rig import Layers, Names, Rig
from chipsim.spec import rules
from chipsim.spec.board import load_board
from chipsim.spec.lesson import plan_lesson
from chipsim.spec.settings import Settings
from chipsim.spec.task import TaskSource, load_task


def train(
    task: TaskSource,
    *,
    board: str | os.PathLike[str] | None = None,
    rule: str | None = None,
    layers: Layers = None,
    connect: str | None = None,
    target: Names = None,
    seed: int = 0,
    die: int = 0,
    settings: Mapping[str, object] | None = None,
    without: str | Iterable[str] = (),
    **options: Any,
) -> Result:
    """Power a machine on and train it. The keywords are the options of `chipsim train`."""
    began = time.perf_counter()
    loaded = load_task(task, target)
    chosen = load_board(
        board or rules.HOME_BOARDS[rules.FAMILIES[rules.checked(rule or "mean-field")]]
    )
    resolved = Settings.of(chosen, settings or {}, without)
    room = resolved.whole("chip.neurons") if "chip.neurons" in chosen.entries else None
    lesson = plan_lesson(loaded, chosen, rule, layers, connect, room)
    lesson.with_defaults(resolved).refuse_unused(lesson.rule)
    network = lesson.network
    rig = Rig(
        chosen,
        seed=seed,
        die=die,
        settings=settings,
        without=resolved.without,
        layers=network.layers,
        connect=network.connect,
    )
    result = rig.train(lesson.task, rule=lesson.rule, **options)
    result.wall_seconds = time.perf_counter() - began
    return result
