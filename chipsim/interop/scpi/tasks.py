"""The commands that load a task and train on it, in bursts or by the eight steps."""

from collections.abc import Callable
from typing import Any

import numpy as np

from chipsim.bus.clock import Process
from chipsim.control.anneals import Anneals
from chipsim.control.controller import Controller
from chipsim.errors import SpecError, unknown
from chipsim.interop.scpi.device import command
from chipsim.interop.scpi.formats import Reply
from chipsim.interop.scpi.machine import MachineCommands
from chipsim.interop.scpi.parameters import as_given, text, whole
from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import Datum
from chipsim.spec import rules
from chipsim.spec.lesson import Lesson
from chipsim.spec.task import TaskSource, is_built_in

LONGEST_BURST = 100_000  # patterns; the instrument answers nobody meanwhile

_COUNT = whole(1, LONGEST_BURST)
_ROW = whole(0, lambda device: len(device._lesson.task.inputs) - 1)
_LESSON = (text, text, text)  # rule, layers, connections


class TaskCommands(MachineCommands):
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

    @command("STEP:PRESent", _ROW)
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
