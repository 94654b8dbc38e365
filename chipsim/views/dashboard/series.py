"""What one tab is running: seeds in turn, each perhaps with software beside it."""

import time
from dataclasses import replace

from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.sim.live import LiveRun
from chipsim.sim.request import Request
from chipsim.spec.catalogue import SOFTWARE


class Series:
    def __init__(self, request: Request, with_software: bool, runs: int, patterns: int) -> None:
        self.request, self.run_count, self.patterns_a_run = request, runs, patterns
        self._with_software = with_software and request.board != SOFTWARE
        self.finished: list[list[Array]] = []  # for each earlier seed, the curve of each machine
        self.runs = self._power_on(0)
        self._patterns_a_second = 0.0

    def _power_on(self, index: int) -> list[LiveRun]:
        request = replace(self.request, seed=(self.request.seed or 0) + index)
        lead = LiveRun(request)
        self.wall_seconds = 0.0
        if not self._with_software:
            return [lead]
        network = lead.lesson.network
        same = replace(
            request, rule=lead.lesson.rule, layers=network.layers, connect=network.connect
        )
        return [lead, LiveRun(replace(same, board=SOFTWARE, settings={}))]

    @property
    def lead(self) -> LiveRun:
        return self.runs[0]

    @property
    def is_over(self) -> bool:
        is_last = len(self.finished) + 1 == self.run_count
        return is_last and self.lead.patterns >= self.patterns_a_run

    def _make_room(self) -> None:
        """Go on to the next seed, if this one has had its patterns."""
        if self.is_over:
            raise SpecError("every run has ended; press Restart")
        if self.lead.patterns >= self.patterns_a_run:
            curves = [run.curve() for run in self.runs]
            self.runs = self._power_on(len(self.finished) + 1)
            self.finished.append(curves)

    def advance(self, seconds: float, most_patterns: int) -> int:
        """Train for about this long, record the last pattern, and return how many there were."""
        self._make_room()
        first, began = self.lead.patterns, time.perf_counter()
        last = min(first + most_patterns, self.patterns_a_run) - 1
        while (before := self.lead.patterns) < last:
            now = time.perf_counter()
            if (left := began + seconds - now) < seconds / 8:
                break
            for run in self.runs:
                run.train(min(before + max(1, int(self._patterns_a_second * left)), last))
            self._patterns_a_second = (self.lead.patterns - before) / (time.perf_counter() - now)
        for run in self.runs:
            run.step_pattern()
        return self.lead.patterns - first

    def step_once(self) -> None:
        if not self.lead.is_mid_pattern:
            self._make_room()
        for run in self.runs:
            run.step_once()

    def change(self, name: str, value: str) -> None:
        self.lead.change(name, value)
        self._patterns_a_second = 0.0  # patterns may now take far longer
