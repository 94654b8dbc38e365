"""The public functions."""

import os
import time
from collections.abc import Iterable, Mapping
from typing import Any

from chipsim.errors import SpecError
from chipsim.sim.lessons import Layers
from chipsim.sim.machine import Description, Machine
from chipsim.sim.result import Result
from chipsim.sim.rig import Names, Rig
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
    home = rules.HOME_BOARDS[rules.FAMILIES[rules.chosen(rule, loaded.kind, None)]]
    chosen = load_board(board or home)
    resolved = Settings.of(chosen, settings or {}, without)
    room = resolved.whole("chip.neurons") if "chip.neurons" in chosen.entries else None
    lesson = plan_lesson(loaded, chosen, rule, layers, connect, room)
    resolved = lesson.with_defaults(resolved)
    resolved.refuse_unused(lesson.rule, lesson.network.connect)
    has_limit = options.get("patterns") is not None or options.get("duration") is not None
    for name in ("rule.budget", "rule.check_period") if has_limit else ():
        if name in resolved.given:
            raise SpecError(f"{name} has no effect with --patterns or --duration; leave it out")
    rig = Rig.of(Machine.powered_on(Description.of(resolved, seed, die, lesson.network)))
    result = rig.train(lesson.task, rule=lesson.rule, **options)
    result.wall_seconds = time.perf_counter() - began
    return result
