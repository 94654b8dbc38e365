"""A Rig as a SCPI instrument. No command takes a file's name; docs/instrument.md lists them."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from chipsim.bus.bus import Process
from chipsim.control.anneals import Anneals
from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.controller import Controller
from chipsim.errors import SpecError, unknown
from chipsim.interop.scpi import converters
from chipsim.interop.scpi.data import (
    Format,
    Reply,
    as_given,
    duration,
    quantity,
    real,
    text,
    volts,
    whole,
)
from chipsim.interop.scpi.device import Device, command
from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import Datum, Word
from chipsim.sim.rig import Rig
from chipsim.spec import rules
from chipsim.spec.board import find_setting, load_board
from chipsim.spec.lesson import Lesson
from chipsim.spec.setting import Setting
from chipsim.spec.task import TaskSource, is_built_in
from chipsim.version import VERSION

LONGEST_BURST = 100_000  # patterns; the instrument answers nobody meanwhile

_INDEX, _COUNT = whole(), whole(1, LONGEST_BURST)
_LESSON = (text, text, text)  # rule, layers, connections


class Instrument(Device):
    """Takes the arguments of `Rig`, to which *RST returns."""

    def __init__(self, board: str | os.PathLike[str] = "learning-chip", **options: Any) -> None:
        super().__init__()
        self._board, self._options = load_board(board), options
        self.reset()

    # The machine

    @command("*RST")
    def reset(self) -> None:
        self.rig, self.format = Rig(self._board, **self._options), Format()

    @command("SYSTem:RESTart", _INDEX, _INDEX)
    def restart(self, seed: int, die: int | None = None) -> None:
        die = self.rig.machine.description.die if die is None else die
        self.rig = Rig(self._board, **{**self._options, "seed": seed, "die": die})

    @command("*IDN?")
    def identity(self) -> Reply:
        die = self.rig.machine.description.die
        return Word("chipsim"), Word(self._board.machine), die, Word(VERSION)

    @command("SYSTem:BOARd?")
    def board(self) -> Reply:
        return self._board.name

    @command("SYSTem:NEURons?")
    def neurons(self) -> Reply:
        return self.rig.machine.driver.neurons

    @command("*TST?")
    def self_test(self) -> Reply:
        """The standard wants the instrument left as it was, so a copy is tested."""
        machine = self.rig.machine
        return int(machine.hardware is not None and not Rig.of(machine.copy()).selftest().passed)

    @command("SETTing", text, as_given)
    def change_setting(self, name: str, value: Datum) -> None:
        setting = self._setting(name)
        if not isinstance(value, str):
            value = f"{quantity(value, setting.unit)}{setting.unit}"
        self.rig.set({setting.name: str(value)})

    @command("SETTing?", text)
    def setting(self, name: str) -> Reply:
        setting, settings = self._setting(name), self.rig.machine.settings
        if setting.name not in settings.entries():
            raise SpecError(f"{setting.name} has no value here; load a task that uses it")
        return setting.show(settings.value(setting.name))

    def _setting(self, name: str) -> Setting:
        return find_setting(name.lower(), self._board.machine, self._board.name)

    @command("FAULt[:INJect]", text)
    def inject(self, fault: str) -> None:
        self.rig.inject(fault)

    @command("FAULt:LIST?")
    def injected_faults(self) -> Reply:
        return tuple(map(str, self.rig.machine.description.faults)) or ""

    @command("FAULt:FIND?")
    def find_faults(self) -> Reply:
        return tuple(self.rig.selftest().faults) or ""

    @command("PROBe?", text)
    def probe(self, signal: str) -> Reply:
        return float(self.rig.probe(signal))

    @command("TIME[:NOW]?")
    def now(self) -> Reply:
        return self.rig.now

    @command("TIME:WAIT", duration)
    def wait(self, span: str) -> None:
        self.rig.wait(span)

    # Weights and neurons

    @command("WEIGhts[:DATA]", as_given)
    def write_weights(self, first: Datum, *more: Datum) -> None:
        weights = self.format.array([first, *more])
        size = math.isqrt(weights.size)
        if not size or size**2 != weights.size:
            raise SpecError(f"{weights.size} weights make no square matrix; send N x N, by rows")
        matrix, driver = weights.reshape(size, size), self.rig.machine.driver
        connected = None
        if self.rig.machine.controller and size <= driver.neurons:
            # Or the steps would go on to learn on pairs that are not the lesson's.
            links = np.zeros((driver.neurons, driver.neurons), np.bool_)
            links[np.ix_(driver.placement, driver.placement)] = driver.lesson.network.links
            connected = links[:size, :size] | (matrix != 0)
            connected |= connected.T
        self.rig.write_weights(matrix, connected)

    @command("WEIGhts[:DATA]?", whole(1))
    def read_weights(self, size: int | None = None) -> Reply:
        neurons = self.rig.machine.driver.neurons
        if size and size > neurons:
            raise ScpiError(Code.DATA_OUT_OF_RANGE, f"{size} is not from 1 to {neurons}")
        return self.rig.read_weights()[:size, :size]

    @command("NEURon:CLAMp", _INDEX, real)
    def clamp(self, neuron: int, state: float) -> None:
        self.rig.clamp({neuron: state})

    @command("NEURon:RELease", _INDEX)
    def release(self, *neurons: int) -> None:
        self.rig.release(neurons or None)

    @command("NEURon:ANNeal", text)
    def anneal(self, kind: str = "mean-field") -> None:
        self.rig.anneal(kind.lower())

    @command("NEURon:STATes?")
    def states(self) -> Reply:
        return self.rig.read_states()

    # Tasks

    @property
    def _controller(self) -> Controller:
        if self.rig.machine.controller is None:
            raise ScpiError(Code.SETTINGS_CONFLICT, "no task is loaded; send TASK 'xor' first")
        return self.rig.machine.controller

    @property
    def _lesson(self) -> Lesson:
        return self._controller.lesson

    def _load(self, task: TaskSource, rule: str = "", layers: str = "", connect: str = "") -> None:
        if rule and rule.lower() not in rules.FAMILIES:  # whatever else a Rig may take for a rule
            raise unknown("rule", rule, rules.FAMILIES)
        self.rig.load(
            task, rule=rule.lower() or None, layers=layers or None, connect=connect.lower() or None
        )

    @command("TASK[:LOAD]", text, *_LESSON)
    def load_task(self, name: str, rule: str = "", layers: str = "", connect: str = "") -> None:
        if not is_built_in(name):
            raise SpecError(
                f"{name[:60]!r} is not xor, parity:N, replication:N or delayed-xor; "
                "send other patterns with TASK:DATA"
            )
        self._load(name, rule, layers, connect)

    @command("TASK:DATA", whole(1), as_given, as_given, *_LESSON)
    def load_patterns(
        self,
        rows: int,
        inputs: Datum,
        targets: Datum,
        rule: str = "",
        layers: str = "",
        connect: str = "",
    ) -> None:
        tables = [self.format.array([block]) for block in (inputs, targets)]
        for name, table in zip(("inputs", "targets"), tables, strict=True):
            if not table.size or table.size % rows:
                raise SpecError(f"{table.size} {name} do not make {rows} rows; fill every row")
        self._load(
            (tables[0].reshape(rows, -1), tables[1].reshape(rows, -1)), rule, layers, connect
        )

    @command("TASK[:LOAD]?")
    def task(self) -> Reply:
        lesson = self._lesson
        return lesson.task.name, lesson.rule, str(lesson.network), lesson.network.connect

    @command("TASK:INPuts?")
    def inputs(self) -> Reply:
        return self._lesson.task.inputs

    @command("TASK:TARGets?")
    def targets(self) -> Reply:
        return self._lesson.task.targets

    @command("TASK:PLACement?")
    def placement(self) -> Reply:
        return tuple(self.rig.machine.driver.place(self._lesson.network).tolist())

    @command("TASK:ORDer?", _COUNT, whole(0, 10**15))
    def order(self, count: int, first: int = 0) -> Reply:
        return tuple(self._controller.rule.rows(first, count).tolist())

    @command("TASK:SCORe?")
    def score(self) -> Reply:
        score = self.rig.score(self._lesson.task)
        return score.percent_correct, score.hamming_error, score.mean_square_error

    @command("BURSt[:RUN]", _COUNT)
    def burst(self, patterns: int) -> None:
        self.rig.train(self._lesson.task, patterns=patterns)

    @command("BURSt:PATTerns?")
    def patterns(self) -> Reply:
        return int(self.rig.machine.patterns)

    # The eight steps

    def _step(self, method: Callable[..., Process[Any]], *arguments: object) -> Any:
        rule = self._lesson.rule
        if rules.FAMILIES[rule] != "annealed":
            raise ScpiError(
                Code.SETTINGS_CONFLICT,
                f"{rule} has no eight steps; use BURSt, or load the task with mean-field",
            )
        return self.rig.run(lambda driver: getattr(driver, method.__name__)(*arguments))

    @command("STEP:RELease")
    def release_outputs(self) -> None:
        self._step(Anneals.release_outputs)

    @command("STEP:PRESent", _INDEX)
    def present_inputs(self, row: int) -> None:
        self._step(Anneals.present_inputs, row)

    @command("STEP:ANNeal")
    def anneal_by_rule(self) -> None:
        self._step(Anneals.anneal)

    @command("STEP:STUDent")
    def latch_student(self) -> None:
        self._step(Anneals.latch_student)

    @command("STEP:READ?")
    def read_outputs(self) -> Reply:
        return np.asarray(self._step(Anneals.read_outputs))

    @command("STEP:CLAMp")
    def clamp_outputs(self) -> None:
        self._step(Anneals.clamp_outputs)

    @command("STEP:TEACher")
    def latch_teacher(self) -> None:
        self._step(Anneals.latch_teacher)

    @command("STEP:ADJust")
    def adjust_weights(self) -> None:
        self._step(Anneals.adjust_weights)

    # The boards' converters

    def _convert(self, access: Callable[..., Process[Any]], *arguments: object) -> Any:
        if not isinstance(self.rig.machine.driver, BoardsDriver):
            raise ScpiError(
                Code.HARDWARE_MISSING,
                f"{self._board.name} has no such converter; start with --board xor-boards",
            )
        return self.rig.run(lambda driver: access(driver, *arguments))

    @command("MEASure:VOLTage[:DC]?", _INDEX)
    def measure_neuron(self, neuron: int) -> Reply:
        return float(self._convert(converters.measure_neuron, neuron))

    @command("MEASure:WEIGht?", _INDEX, _INDEX)
    def measure_capacitor(self, target: int, source: int) -> Reply:
        return float(self._convert(converters.measure_capacitor, target, source))

    @command("SOURce:VOLTage", _INDEX, volts)
    def drive_neuron(self, neuron: int, level_v: float) -> None:
        self._convert(converters.drive_neuron, neuron, level_v)

    @command("SOURce:WEIGht", _INDEX, _INDEX, volts)
    def charge_capacitor(self, target: int, source: int, level_v: float) -> None:
        self._convert(converters.charge_capacitor, target, source, level_v)
