"""The protocol of a machine that can anneal: it plays the eight steps, singly or in bursts."""

import numbers
from abc import abstractmethod
from typing import ClassVar

import numpy as np

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.control.driver import Driver
from chipsim.control.program import Program, presentation
from chipsim.errors import SpecError, unknown
from chipsim.kernels.compiler import Array
from chipsim.spec import rules
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Settings

_KINDS = rules.of_family("annealed")


class Anneals(Driver):
    STATE: ClassVar[tuple[str, ...]] = ("_row",)
    burst_length: int
    _row = 0

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._program: Program | None = None

    def attach(self, lesson: Lesson) -> None:
        super().attach(lesson)
        self._program, self._row = None, 0

    @property
    def program(self) -> Program:
        """The eight steps, for the lesson if there is an annealed one."""
        if self._program is None:
            lesson = self._lesson
            if lesson is None or lesson.rule not in _KINDS:
                return presentation(_KINDS[0])
            decay_period = self.settings.whole("rule.decay_period")
            self._program = presentation(lesson.rule, lesson.network.is_deep, decay_period)
        return self._program

    @abstractmethod
    def play_burst(
        self, program: Program, rows: Array, done: int, count: int, deadline_ns: int
    ) -> Process[int]:
        """Go on with a burst over `rows`, of which `done` are played, or start it if none is.

        Return how many more were played: `count`, or fewer at the first boundary past the deadline.
        """

    @abstractmethod
    def collect(self, count: int) -> Process[Array]:
        """Return the outputs that step 5 read for the first `count` patterns of the last burst."""

    def recall(self, program: Program, rows: Array) -> Process[Array]:
        """Play a program that does not learn on these rows, and return the outputs."""
        outputs = []
        for first in range(0, rows.size, self.burst_length):
            burst = rows[first : first + self.burst_length]
            yield from self.play_burst(program, burst, 0, burst.size, units.NEVER_NS)
            outputs.append((yield from self.collect(burst.size)))
        return np.concatenate(outputs)

    @abstractmethod
    def _play_once(self, program: Program, row: int | None = None) -> Process[None]:
        """Play some steps. With a row of the lesson, the lesson's clamps replace the user's."""

    def release_outputs(self) -> Process[None]:
        """Step 1: unclamp the previous pattern's outputs."""
        return self._play_once(self.program[0:1], self._row)

    def present_inputs(self, row: int) -> Process[None]:
        """Step 2: clamp the inputs to a row of the task."""
        rows = len(self.lesson.task.inputs)
        if not isinstance(row, numbers.Integral) or not 0 <= int(row) < rows:
            raise SpecError(
                f"there is no row {row!r} in {self.lesson.task.name}; use 0 to {rows - 1}"
            )
        self._row = int(row)
        return self._play_once(self.program[1:2], self._row)

    def anneal(self, kind: str | None = None) -> Process[None]:
        """Step 3: anneal, by the lesson's rule unless another kind is named."""
        if kind is not None and kind not in _KINDS:
            raise unknown("anneal", kind, _KINDS)
        return self._play_once((presentation(kind) if kind else self.program)[2:3])

    def latch_student(self) -> Process[None]:
        """Step 4: each synapse latches whether its neurons agree."""
        return self._play_once(self.program[3:4])

    def read_outputs(self) -> Process[Array]:
        """Step 5: read the output neurons into the analyzer, and return them."""
        yield from self._play_once(self.program[4:5], self._row)
        outputs: Array = (yield from self.collect(1))[0]
        return outputs

    def clamp_outputs(self) -> Process[None]:
        """Step 6: clamp the outputs to the row's targets. A deep network anneals again."""
        return self._play_once(self.program[5:6], self._row)

    def latch_teacher(self) -> Process[None]:
        """Step 7: each synapse latches again."""
        return self._play_once(self.program[6:7])

    def adjust_weights(self) -> Process[None]:
        """Step 8: each weight steps by the sign of teacher minus student."""
        return self._play_once(self.program[7:8])
