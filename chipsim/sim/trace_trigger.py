"""Tracing the patterns round an event, like an oscilloscope's trigger.

Runs repeat bit for bit, so nothing is recorded until the event is known. A copy of the machine from
before it is then run again, with the trace on. A fault in idle time has no patterns round it, and
is given a window of time instead.
"""

import contextlib
import copy
import math
import time
from typing import Any

from chipsim.errors import BusError, RunError
from chipsim.sim.machine import Machine
from chipsim.sim.run_options import DEFAULT_TRACED_PATTERNS, RunPlan
from chipsim.sim.trace_window import TraceWindow
from chipsim.sim.tracing import Trace
from chipsim.spec.numbers import NO_LIMIT
from chipsim.units import NEVER_NS

_SECONDS_BETWEEN_COPIES = 0.5
_SEARCHED_AT_ONCE = 1024  # patterns
_SEARCH_SECONDS_AFTER_CTRL_C = 0.5


class TraceTrigger:
    """Has the methods of a TraceWindow. The trigger is armed from the start of `trace_patterns`."""

    def __init__(self, machine: Machine, plan: RunPlan) -> None:
        assert plan.options.trace is not None
        self._machine, self._plan, self._path = machine, plan, plan.options.trace
        Trace(machine, self._path, plan.options.signals).discard()  # refuses what it must, now
        self._first = machine.copy()
        if self._first.controller:
            self._first.controller.converged = False
        self._copies, self._copied_at = [self._first], time.perf_counter()
        self._trained_ns = NEVER_NS  # when training ended
        self._idle_window: TraceWindow | None = None
        self.warnings: list[str] = []

    def next_edge(self) -> int:
        edge = self._plan.armed_from - DEFAULT_TRACED_PATTERNS
        return edge if edge > self._machine.patterns else NO_LIMIT

    def reach(self) -> None:
        """Keep a recent copy, for as long as the event is certainly still to come."""
        machine, plan = self._machine, self._plan
        is_due = time.perf_counter() - self._copied_at > _SECONDS_BETWEEN_COPIES
        if plan.trigger == "wrong":
            is_due = machine.patterns == plan.armed_from - DEFAULT_TRACED_PATTERNS
        elif plan.trigger == "fault":
            is_due &= machine.now_ns < plan.first_fault_ns
        if is_due and machine.patterns >= self._copies[-1].patterns + DEFAULT_TRACED_PATTERNS:
            self._copies, self._copied_at = [self._copies[-1], machine.copy()], time.perf_counter()

    def end_of_training(self) -> None:
        self._trained_ns = self._machine.now_ns

    def idle_until(self, end_ns: int) -> None:
        """If the fault falls in the idling, record round it for as long as the patterns take."""
        machine, plan = self._machine, copy.copy(self._plan)
        if plan.trigger == "fault" and self._trained_ns < plan.first_fault_ns <= end_ns:
            pattern_ns = (self._trained_ns - plan.start_ns) // max(machine.patterns - plan.first, 1)
            reach_ns = max(pattern_ns, 1) * DEFAULT_TRACED_PATTERNS // 2
            reach_ns += -reach_ns % machine.settings.tick_ns
            plan.traced_patterns = None
            plan.traced_ns = range(plan.first_fault_ns - reach_ns, plan.first_fault_ns + reach_ns)
            self._idle_window = TraceWindow(machine, plan)

    def _rerun_from(self, patterns: int) -> Machine:
        """Return a running copy from no later than this pattern."""
        earlier = [copy for copy in (self._first, *self._copies) if copy.patterns <= patterns]
        return (earlier[-1] if earlier else self._first).copy().resumed()

    def _train(self, twin: Machine, until: int, deadline_ns: int = NEVER_NS) -> None:
        twin.set_up(self._plan.weights)
        twin.train(min(until, self._machine.patterns), deadline_ns, self._plan.to_convergence)

    def _event(self, failure: BaseException | None) -> int | None:
        """Return the pattern in which the event came."""
        plan, end = self._plan, self._machine.patterns
        if plan.trigger == "bus-error":
            return end if isinstance(failure, BusError) else None
        if plan.trigger == "fault":
            if self._machine.now_ns < plan.first_fault_ns:
                return None
            twin = self._rerun_from(end)
            with contextlib.suppress(RunError):
                self._train(twin, end, plan.first_fault_ns)
            return max(twin.patterns - 1, 0) if twin.now_ns >= plan.first_fault_ns else None
        twin = self._rerun_from(plan.armed_from)
        assert twin.controller
        answers = twin.controller.rule.answers
        answers.watch_for_wrong(plan.armed_from)
        is_hurried = isinstance(failure, KeyboardInterrupt)
        due = time.perf_counter() + (_SEARCH_SECONDS_AFTER_CTRL_C if is_hurried else math.inf)
        with contextlib.suppress(RunError):
            while answers.first_wrong is None and twin.patterns < end and time.perf_counter() < due:
                self._train(twin, twin.patterns + _SEARCHED_AT_ONCE)
            twin.interrupt()
        return answers.first_wrong

    def close(self, failure: BaseException | None = None) -> dict[str, Any] | None:
        """Write the trace, unless the run was stopped before the event."""
        if self._idle_window:
            held = self._idle_window.close(failure)
            return held and {**held, "trigger_pattern": None}
        plan, end = self._plan, self._machine.patterns
        has_outcome = failure is None or isinstance(failure, RunError)
        if not (has_outcome or isinstance(failure, KeyboardInterrupt)):
            return None
        event = self._event(failure)
        start = plan.first
        if event is None:
            if not has_outcome:
                return None
            self.warnings.append(
                f"the trace's trigger, {plan.trigger}, never came; "
                "it shows the first patterns instead"
            )
        else:
            start = max(
                min(event - DEFAULT_TRACED_PATTERNS // 2, end - DEFAULT_TRACED_PATTERNS), start
            )
        stop, twin = min(start + DEFAULT_TRACED_PATTERNS, end), self._rerun_from(start)
        if start > plan.first:
            with contextlib.suppress(RunError):
                self._train(twin, start)
        trace = Trace(twin, self._path, plan.options.signals)
        try:
            with contextlib.suppress(RunError):
                trace.start()
                self._train(twin, stop)
                if isinstance(failure, RunError) and stop == end:  # go on into it
                    twin.train(plan.until, plan.deadline_ns, plan.to_convergence)
                    twin.read_back()
            twin.catch_up()
        finally:
            summary = trace.summarised([start, stop])
        return {**summary, "trigger_pattern": event}
