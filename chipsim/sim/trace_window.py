"""The part of a training run that is traced."""

from typing import Any

from chipsim.sim.machine import Machine
from chipsim.sim.run_options import RunPlan
from chipsim.sim.tracing import Trace
from chipsim.spec.numbers import NO_LIMIT


class TraceWindow:
    """Opens the run's trace at once, and records from one pattern or time to another."""

    def __init__(self, machine: Machine, plan: RunPlan) -> None:
        assert plan.options.trace is not None
        self._machine, self._patterns = machine, plan.traced_patterns
        self._trace = Trace(machine, plan.options.trace, plan.options.signals)
        self._traced: list[int] = []  # the pattern counts at its start and its end
        self._stop_ns = plan.traced_ns.stop if plan.traced_ns else NO_LIMIT
        self._ends = NO_LIMIT, NO_LIMIT  # of the present phase: a pattern count, and a time
        if not plan.to_convergence:
            self._ends = min(plan.until, (self._patterns or range(NO_LIMIT)).stop), plan.deadline_ns
        if plan.traced_ns:
            for time_ns, action in (
                (plan.traced_ns.start, self._start),
                (plan.traced_ns.stop, self._stop),
            ):
                if time_ns <= machine.now_ns:
                    action()
                elif time_ns < NO_LIMIT:
                    machine.at(time_ns, action)
        self.reach()

    def _start(self) -> None:
        if not self._traced:
            self._traced.append(self._machine.patterns)
            self._trace.start()
            self._expect()

    def _expect(self) -> None:
        until_pattern, until_ns = self._ends
        if len(self._traced) == 1 and self._ends != (NO_LIMIT, NO_LIMIT):
            self._trace.expect(until_pattern, min(until_ns, self._stop_ns))

    def idle_until(self, end_ns: int) -> None:
        self._ends = NO_LIMIT, end_ns
        self._expect()

    def _stop(self, catch_up: bool = True) -> None:
        if len(self._traced) < 2:
            if catch_up:
                self._machine.catch_up()
            self._traced = [*self._traced, self._machine.patterns, self._machine.patterns][:2]
            self._trace.stop()

    def next_edge(self) -> int:
        """Return the pattern count at which training must next pause."""
        edges = (self._patterns.start, self._patterns.stop) if self._patterns else ()
        return next((edge for edge in edges if edge > self._machine.patterns), NO_LIMIT)

    def reach(self) -> None:
        """Start or stop, if training has paused at an edge."""
        if self._patterns and self._machine.patterns >= self._patterns.start:
            self._start()
            if self._machine.patterns >= self._patterns.stop:
                self._stop()

    def end_of_training(self) -> None:
        """A window of patterns ends with the last one, unless it is open-ended."""
        if self._patterns and self._patterns.stop < NO_LIMIT:
            self._stop()

    def close(self, failure: BaseException | None = None) -> dict[str, Any] | None:
        """End the file wherever the hardware has got to, and return what it holds."""
        if isinstance(failure, KeyboardInterrupt) and not self._traced:
            self._traced = [self._machine.patterns] * 2  # so that a timed start does nothing
            self._trace.discard()
            return None
        self._stop(catch_up=False)
        return self._trace.summarised(self._traced if self._patterns else None)

    @property
    def warnings(self) -> list[str]:
        return (
            []
            if self._trace.started
            else ["the run ended before the trace's window, so the trace is one instant"]
        )
