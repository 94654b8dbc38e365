"""From what a user asks for to a machine with a lesson: fresh, loaded or resumed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.sim import checkpoint
from chipsim.sim.assembly import Description
from chipsim.sim.checkpoint import Checkpoint
from chipsim.sim.lessons import Layers
from chipsim.sim.machine import Machine
from chipsim.spec import rules
from chipsim.spec.board import Board, load_board
from chipsim.spec.catalogue import BOARDS, CASCADE_ONLY, CHIP
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.faults import parse_faults
from chipsim.spec.lesson import Lesson, plan_lesson, refuse_misfit
from chipsim.spec.network import Connect, Network, is_listed, parse_layers
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task, TaskSource, load_task

# With its weights, these decide what a network computes, so they come along with `load`.
_PART_OF_THE_NETWORK = ("rule.input_span", "rule.neuron", "rule.gain", "rule.target_level")


class Prepared(NamedTuple):
    machine: Machine
    lesson: Lesson
    weights: Array | None = None  # to start from
    notes: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Request:
    """The options of `chipsim train` that say what the machine and its lesson are."""

    task: TaskSource
    board: str | os.PathLike[str] | Board | None = None
    rule: rules.Choice = None
    layers: Layers = None
    connect: Connect = None
    target: str | Sequence[str] | None = None
    seed: int | None = None
    die: int | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    without: str | Iterable[str] = ()
    faults: str | Iterable[str] = ()
    load: str | os.PathLike[str] | Checkpoint | None = None
    resume: str | os.PathLike[str] | Checkpoint | None = None

    def prepare(self) -> Prepared:
        if self.resume is not None and self.load is not None:
            raise SpecError(
                "both --resume and --load are given; "
                "resume a machine, or load its weights on a fresh one"
            )
        if self.resume is not None:
            return self._resumed(checkpoint.read(self.resume))
        if self.load is not None:
            return self._loaded(checkpoint.read(self.load))
        task = load_task(self.task, self.target)
        board = load_board(self._default_board(task) if self.board is None else self.board)
        settings = Settings.of(board, self.settings, self.without)
        lesson = plan_lesson(
            task, settings.board, self.rule, self.layers, self.connect, settings.room
        )
        return Prepared(self._fresh(lesson, lesson.with_defaults(settings)), lesson)

    def chosen_board(self) -> Board:
        """Return the board of a fresh machine."""
        if self.board is not None:
            return load_board(self.board)
        if self.load is not None:
            return checkpoint.read(self.load).header.description().settings.board
        return load_board(self._default_board(load_task(self.task, self.target)))

    def _default_board(self, task: Task) -> str:
        """Return the rule's own hardware, or the cascade where one chip is too small."""
        home = rules.HOME_BOARDS[rules.FAMILIES[rules.chosen(self.rule, task.kind, None)]]
        names = [str(name).strip().lower() for name in self.settings]
        if home == CHIP and "chip.neurons" not in names:
            size = plan_lesson(task, load_board(home), self.rule, self.layers).network.size
            if size > TILE_NEURONS or any(name.startswith(CASCADE_ONLY) for name in names):
                return "cascade"
        return home

    def _fresh(self, lesson: Lesson, settings: Settings) -> Machine:
        settings.refuse_unused(lesson.rule, lesson.network.behaves_as)
        return Machine.powered_on(
            Description.of(settings, self.seed or 0, self.die or 0, lesson.network, self.faults)
        )

    def _refuse_other(
        self, saved: Checkpoint, pairs: Mapping[str, tuple[Any, Any]], fix: str
    ) -> None:
        """Refuse an option that is given, and is not what the checkpoint has."""
        network = saved.header.network.built()
        layers = None if self.layers is None else "-".join(map(str, parse_layers(self.layers)))
        connect = self.connect
        if connect is not None and is_listed(connect):
            connect = Network.of(network.layers, connect, network.two_way).written
        for name, (given, stored) in {
            "layers": (layers, str(network)),
            "connect": (connect, network.written),
            **pairs,
        }.items():
            if given is not None and given != stored:
                raise SpecError(
                    f"{name} is {given}, but {saved.path} has {stored}; leave it out{fix}"
                )

    def _resumed(self, saved: Checkpoint) -> Prepared:
        header, description = saved.header, saved.header.description()
        stored = description.settings
        asked = Settings.of(stored.board, self.settings, self.without)
        pairs = {
            "rule": (getattr(self.rule, "__name__", self.rule), header.own_rule or header.rule),
            "seed": (None if self.seed is None else whole_number(self.seed, "seed"), header.seed),
            "die": (None if self.die is None else whole_number(self.die, "die"), header.die),
            "without": (
                ",".join(sorted(asked.without)) or None,
                ",".join(header.without) or "nothing switched off",
            ),
        }
        board = None if self.board is None else load_board(self.board)
        if board and (
            {k: e.value for k, e in board.entries.items()}
            != {k: e.value for k, e in stored.board.entries.items()}
            or board.chips != header.chips
        ):
            pairs["board"] = (
                board.name,
                f"{header.board} as it then was" if board.name == header.board else header.board,
            )
        at_first = stored.at_power_on.entries()
        for name, value in asked.given.items():
            show = stored.board.catalogue[name].show
            pairs[name] = show(value), show(at_first[name].value) if name in at_first else "none"
        self._refuse_other(
            saved, pairs, ", or use --load; a setting can also change at a later @TIME"
        )
        task = load_task(self.task, self.target, resumed=header.scaling)
        task = task.with_outputs(header.network.layers[-1])
        machine = saved.machine(task, rules.own_class(self.rule))
        known = (*stored.changes, *stored.past_changes)
        later = [change for change in asked.changes if change not in known]
        faults = [
            fault for fault in parse_faults(self.faults, stored) if fault not in header.faults
        ]
        for fault in faults:
            if fault.at_ns is not None and fault.at_ns < machine.now_ns:
                raise SpecError(
                    f"{saved.path} was trained without the fault {fault}; "
                    "give it a later @TIME, or use --load"
                )
        if later:
            changed = machine.settings.with_changes(later)
            changed.refuse_unused(header.rule, header.network.built().behaves_as)
            machine.change(changed)
        machine.add_faults(faults)
        machine.sole_run = None if later or faults else header.sole_run
        return Prepared(machine, machine.driver.lesson)

    def _loaded(self, saved: Checkpoint) -> Prepared:
        header, stored = saved.header, saved.header.description().settings
        self._refuse_other(saved, {}, "")
        network, rule = header.network.built(), rules.chosen(self.rule or header.rule, "", None)
        board = stored.board if self.board is None else load_board(self.board)
        lesson = Lesson(
            load_task(self.task, self.target, header.scaling),
            network,
            rule,
            rules.own_class(self.rule),
        )
        kinds = [
            _kind_of_weight(*case)
            for case in ((header.machine, header.rule), (board.machine, rule))
        ]
        if kinds[0] != kinds[1]:
            raise SpecError(
                f"{saved.path} holds {kinds[0]}, but {rule} on {board.name} needs {kinds[1]}; "
                f"use --board {header.board} with --rule {header.rule}"
            )
        refuse_misfit(lesson, board)
        settings = lesson.with_defaults(Settings.of(board, self.settings, self.without))
        kept = {
            name: entry
            for name, entry in stored.entries().items()
            if name in _PART_OF_THE_NETWORK and name in settings.defaults
        }
        settings = replace(settings, board=replace(board, entries={**board.entries, **kept}))
        weights, notes = saved.weights, ()
        if "chip.weight_bits" in board.entries and (board.machine == CHIP or network.two_way):
            weights, notes = _in_steps(weights * stored.weight_step, settings, saved.path)
        return Prepared(self._fresh(lesson, settings), lesson, weights, notes)


def _kind_of_weight(machine: str, rule: str) -> str:
    is_annealed = rules.FAMILIES[rule] == "annealed"
    scale = (
        "volts"
        if machine == BOARDS
        else "whole numbers"
        if machine == CHIP or is_annealed
        else "real numbers"
    )
    return f"{'two' if is_annealed else 'one'}-way weights in {scale}"


def _in_steps(weight_units: Array, settings: Settings, path: str) -> tuple[Array, tuple[Any, ...]]:
    """Return weights of the same physical size, on a chip that may have other bits."""
    exact = weight_units / settings.weight_step
    steps = np.clip(np.rint(exact), -settings.max_weight, settings.max_weight)
    changed = np.count_nonzero(np.abs(steps - exact) > 1e-6)
    bits = settings.whole("chip.weight_bits")
    note = f"{changed:,} entries of the weights in {path} are rounded to {bits} bits"
    return steps, (note,) * bool(changed)
