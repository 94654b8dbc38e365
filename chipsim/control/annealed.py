"""Boltzmann and mean-field learning. The machine does the learning; the rule keeps it fed."""

from chipsim.bus.clock import Process
from chipsim.control import program
from chipsim.control.anneals import Anneals
from chipsim.control.rule import Rule
from chipsim.kernels.compiler import Array


class AnnealedRule(Rule[Anneals]):
    STATE = ("_burst_end",)
    _burst_end = 0  # a burst runs from the last answer that was collected to here

    def present(self, count: int, deadline_ns: int, next_check: int) -> Process[None]:
        if self.patterns == self._burst_end:
            yield from self.finish()
            length = self.driver.burst_length
            self._burst_end = min((self.patterns // length + 1) * length, next_check)
        first = self.answers.seen
        self.patterns += yield from self.driver.play_burst(
            self.driver.program,
            self.rows(first, self._burst_end - first),
            self.patterns - first,
            min(count, self._burst_end - self.patterns),
            deadline_ns,
        )

    def finish(self) -> Process[None]:
        first, self._burst_end = self.answers.seen, self.patterns
        if self.patterns > first:
            outputs = yield from self.driver.collect(self.patterns - first)
            self.answers.add(outputs, self.driver.targets(self.rows(first, len(outputs))))

    def recall(self, rows: Array) -> Process[Array]:
        return self.driver.recall(program.recall(self.lesson.rule), rows)
