"""A training run: the controller's process in slices, with a trace window and progress reports."""

import os
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from chipsim import units
from chipsim.errors import SpecError
from chipsim.sim.machine import Machine
from chipsim.sim.tracing import Trace, pattern_window
from chipsim.spec.numbers import whole_number

_SLICE_SECONDS = 0.05
_NO_LIMIT = 2**62


class Progress(NamedTuple):
    patterns: int
    share: float  # of the run, or of its budget if it stops at convergence


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """How long to train, and what to record. Limits count from where the machine is."""

    patterns: int | None = None
    duration: str | None = None
    idle: str | Sequence[str] | None = None
    trace: str | os.PathLike[str] | None = None
    trace_patterns: str | Sequence[int | None] | None = None
    signals: str | Sequence[str] | None = None
    progress: Callable[[Progress], None] | None = None


class Training:
    """One run of the machine's controller. Creating it checks the options and opens the trace."""

    def __init__(self, machine: Machine, options: RunOptions) -> None:
        assert machine.controller
        self._machine, self._controller, self._options = machine, machine.controller, options
        self._first, self._start_ns = self._controller.rule.patterns, machine.now_ns
        self._to_convergence = options.patterns is None and options.duration is None
        self._until, self._deadline_ns = _NO_LIMIT, units.NEVER_NS
        if options.patterns is not None:
            self._until = self._first + whole_number(options.patterns, "patterns", high=10**15)
        if options.duration is not None:
            self._deadline_ns = self._start_ns + machine.settings.time_ns(
                options.duration, "duration"
            )
        if self._to_convergence:
            self._until = self._first + machine.settings.whole("rule.budget")
        if options.trace is None and (options.trace_patterns is not None or options.signals):
            raise SpecError(
                "a trace's window or signals are given, but no trace; add --trace FILE.vcd"
            )
        self._window = pattern_window(options.trace_patterns, self._first)
        if options.trace is not None and self._window.start > self._until:
            raise SpecError(
                f"the trace starts at pattern {self._window.start}, but the run ends by "
                f"{self._until}; trace earlier patterns or train longer"
            )
        self._trace = (
            None if options.trace is None else Trace(machine, options.trace, options.signals)
        )
        self.warnings: list[str] = []

    def run(self, is_new: bool) -> None:
        try:
            if self._trace and self._window.start <= self._first:
                self._trace.start()
            if is_new:
                self._machine.run(self._controller.set_up())
            self._machine.sync()
            self._controller.converged = False
            if self._machine.now_ns >= self._deadline_ns > self._start_ns:
                self.warnings.append(
                    f"setting up took {units.show_ns(self._machine.now_ns - self._start_ns)}, "
                    "which leaves no time to train; give a longer duration"
                )
            self._train()
        finally:
            if self._trace:
                if not self._trace.started:
                    self.warnings.append(
                        f"the run ended before pattern {self._window.start}, "
                        f"so the trace is one instant"
                    )
                self._trace.stop()

    def _train(self) -> None:
        rule, slice_patterns = self._controller.rule, 1
        while not self.stopped_by:
            edges = (self._window.start, self._window.stop) if self._trace else ()
            until = min(
                rule.patterns + slice_patterns,
                self._until,
                *(e for e in edges if e > rule.patterns),
            )
            before, began = rule.patterns, time.perf_counter()
            changes_ns = [c.at_ns for c in self._machine.settings.changes if c.at_ns is not None]
            pause_ns = min(self._deadline_ns, *changes_ns, units.NEVER_NS)
            self._machine.run(self._controller.train(until, pause_ns, self._to_convergence))
            self._machine.sync()
            pace = (rule.patterns - before) / (time.perf_counter() - began)
            slice_patterns = max(1, int(pace * _SLICE_SECONDS))
            if self._trace and rule.patterns >= self._window.start:
                self._trace.start() if rule.patterns < self._window.stop else self._trace.stop()
            if self._options.progress:
                self._options.progress(Progress(rule.patterns, self._share()))

    def _share(self) -> float:
        by_patterns = (self._controller.rule.patterns - self._first) / (self._until - self._first)
        by_time = (self._machine.now_ns - self._start_ns) / (self._deadline_ns - self._start_ns)
        return min(max(by_patterns, by_time), 1)

    @property
    def stopped_by(self) -> str:
        """Why the run has ended; empty while it has not."""
        if self._controller.converged:
            return "convergence"
        if self._controller.rule.patterns >= self._until:
            return "budget" if self._to_convergence else "patterns"
        return "duration" if self._machine.now_ns >= self._deadline_ns else ""

    @property
    def trace_summary(self) -> dict[str, Any] | None:
        if self._trace is None:
            return None
        summary = self._trace.stop()._asdict()
        for edge in ("start", "end"):
            summary[f"{edge}_seconds"] = units.seconds(summary.pop(f"{edge}_ns"))
        end = self._controller.rule.patterns
        edges = (max(self._window.start, self._first), self._window.stop)
        return {**summary, "patterns": [min(edge, end) for edge in edges]}
