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
from chipsim.sim.selftest import SelfTestResult
from chipsim.spec import rules
from chipsim.spec.board import load_board
from chipsim.spec.catalogue import CASCADE_ONLY, CHIP
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.lesson import plan_lesson
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task, TaskSource, load_task


def _default_board(
    task: Task, rule: str | None, layers: Layers, settings: Mapping[str, object]
) -> str:
    """Return the rule's own hardware, or the cascade where one chip is too small."""
    home = rules.HOME_BOARDS[rules.FAMILIES[rules.chosen(rule, task.kind, None)]]
    if home == CHIP and "chip.neurons" not in settings:
        size = plan_lesson(task, load_board(home), rule, layers).network.size
        if size > TILE_NEURONS or any(str(name).startswith(CASCADE_ONLY) for name in settings):
            return "cascade"
    return home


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
    faults: str | Iterable[str] = (),
    **options: Any,
) -> Result:
    """Power a machine on and train it. The keywords are the options of `chipsim train`."""
    began = time.perf_counter()
    loaded = load_task(task, target)
    if board is None:
        board = _default_board(loaded, rule, layers, settings or {})
    chosen = load_board(board)
    resolved = Settings.of(chosen, settings or {}, without)
    is_one_chip = chosen.machine == CHIP and not chosen.is_cascade
    lesson = plan_lesson(
        loaded,
        chosen,
        rule,
        layers,
        connect,
        resolved.whole("chip.neurons") if is_one_chip else None,
    )
    resolved = lesson.with_defaults(resolved)
    resolved.refuse_unused(lesson.rule, lesson.network.connect)
    has_limit = options.get("patterns") is not None or options.get("duration") is not None
    for name in ("rule.budget", "rule.check_period") if has_limit else ():
        if name in resolved.given:
            raise SpecError(f"{name} has no effect with --patterns or --duration; leave it out")
    rig = Rig.of(Machine.powered_on(Description.of(resolved, seed, die, lesson.network, faults)))
    result = rig.train(lesson.task, rule=lesson.rule, **options)
    result.wall_seconds = time.perf_counter() - began
    return result


def selftest(board: str | os.PathLike[str] = "cascade", **options: Any) -> SelfTestResult:
    """Power a machine on and test it through its bus. The keywords are those of a `Rig`."""
    rig = Rig(board, **options)
    settings = rig.machine.settings
    for name in [*settings.given, *(change.name for change in settings.changes)]:
        if settings.board.catalogue[name].rules or name.startswith(("rule.", "step.")):
            raise SpecError(f"{name} has no effect on a self-test; leave it out")
    return rig.selftest()
