"""How long a run trains, and what it records and does afterwards, checked before it starts."""

import itertools
import numbers
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

import numpy.typing as npt

from chipsim import units
from chipsim.control.driver import square_matrix
from chipsim.errors import SpecError, unknown
from chipsim.spec.catalogue import CHIP
from chipsim.spec.faults import Fault
from chipsim.spec.network import Network
from chipsim.spec.numbers import NO_LIMIT, whole_number, window_of
from chipsim.spec.settings import Settings
from chipsim.spec.task import TaskSource

DEFAULT_TRACED_PATTERNS = 8
TRIGGERS = ("fault", "wrong", "bus-error")
MOST_PATTERNS = 10**15
MOST_IDLE_TIMES = 1000


class Progress(NamedTuple):
    patterns: int
    share: float  # of the run, or of its budget if it stops at convergence


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """As the user wrote them. Limits count from where the machine is."""

    test: TaskSource | None = None
    initial_weights: npt.ArrayLike | Mapping[str, float] | None = None
    save: str | os.PathLike[str] | None = None
    patterns: int | str | None = None
    duration: str | None = None
    idle: str | Sequence[str] | None = None
    trace: str | os.PathLike[str] | None = None
    trace_patterns: str | Sequence[int | None] | None = None
    trace_time: str | Sequence[str | None] | None = None
    trace_trigger: str | None = None
    signals: str | Sequence[str] | None = None
    progress: Callable[[Progress], None] | None = None

    @property
    def has_limit(self) -> bool:
        return self.patterns is not None or self.duration is not None

    @classmethod
    def of(cls, keywords: Mapping[str, Any], also_known: Sequence[str] = ()) -> Self:
        names = [field.name for field in fields(cls)]
        for keyword in keywords:
            if keyword not in names:
                raise unknown("option", keyword, [*names, *also_known])
        return cls(**keywords)


class RunPlan:
    """The options as numbers, for a run that starts at pattern `first` and time `start_ns`."""

    def __init__(
        self,
        options: RunOptions,
        network: Network,
        settings: Settings,
        faults: Sequence[Fault],
        first: int,
        start_ns: int,
        are_totals: bool = False,
    ) -> None:
        self.options, self.are_totals = options, are_totals
        self.first, self.start_ns = first, start_ns
        weights = options.initial_weights
        weights = network.weights_of(weights) if isinstance(weights, Mapping) else weights
        self.weights = None if weights is None else square_matrix(weights)
        self._plan_limits(settings)
        self._plan_idling(settings)
        self._plan_trace(settings)
        self._plan_trigger(settings, faults)

    def _plan_limits(self, settings: Settings) -> None:
        options = self.options
        first, start_ns = (0, 0) if self.are_totals else (self.first, self.start_ns)
        self.to_convergence = not options.has_limit
        self.until, self.deadline_ns = NO_LIMIT, units.NEVER_NS
        if options.duration is not None:
            self.deadline_ns = start_ns + settings.time_ns(options.duration, "duration")
        if self.to_convergence:
            self.until = first + settings.whole("rule.budget")
        elif options.patterns is not None:
            self.until = first + whole_number(options.patterns, "patterns", high=MOST_PATTERNS)
            if self.until < self.first:
                raise SpecError(
                    f"patterns is {self.until}, but the checkpoint is already at {self.first}; "
                    "on resuming, limits are totals"
                )

    def _plan_trigger(self, settings: Settings, faults: Sequence[Fault]) -> None:
        options = self.options
        times_ns = [
            fault.at_ns
            for fault in faults
            if fault.at_ns is not None and fault.at_ns > self.start_ns
        ]
        self.first_fault_ns = min(times_ns, default=units.NEVER_NS)
        self.trigger, self.armed_from = options.trace_trigger, self.first
        if self.trigger is None:
            has_window = options.trace_patterns is not None or options.trace_time is not None
            self.trigger = "fault" if times_ns and not has_window else None
        elif self.trigger not in TRIGGERS:
            raise unknown("trigger", self.trigger, TRIGGERS)
        elif self.trigger == "fault" and not times_ns:
            raise SpecError(
                "the trace's trigger is a fault, but none is timed; add --fault SPEC@TIME"
            )
        elif self.trigger == "bus-error" and settings.board.machine != CHIP:
            raise SpecError(
                f"{settings.board.name} has no bus errors to trigger on; choose fault or wrong"
            )
        elif options.trace_patterns is not None or options.trace_time is not None:
            if (
                self.trigger != "wrong"
                or not self.traced_patterns
                or self.traced_patterns.stop < NO_LIMIT
            ):
                raise SpecError(
                    "the trace has a trigger and a window; give only one, or --trace-patterns A: "
                    "to look for a wrong answer from pattern A on"
                )
            self.armed_from = max(self.traced_patterns.start, self.first)

    def _plan_idling(self, settings: Settings) -> None:
        idle = self.options.idle
        listed = [idle] if isinstance(idle, str | numbers.Real) else () if idle is None else idle
        written = [text for times in listed for text in str(times).split(",")]
        if len(written) > MOST_IDLE_TIMES:
            raise SpecError(f"idle has {len(written):,} times; give at most {MOST_IDLE_TIMES:,}")
        self.idle_ns = [settings.time_ns(text, "an idle time") for text in written]
        if any(later <= earlier for earlier, later in itertools.pairwise(self.idle_ns)):
            raise SpecError(
                f"idle is {','.join(written)}; each counts from the end of training, "
                "so put them in rising order"
            )
        for change in settings.changes:
            if change.at_ns is None and not self.idle_ns:
                raise SpecError(
                    f"{change.name} is to change @idle, but the run never idles; add --idle TIME"
                )

    def _plan_trace(self, settings: Settings) -> None:
        options = self.options
        windows = [
            window for window in (options.trace_patterns, options.trace_time) if window is not None
        ]
        if options.trace is None and (windows or options.signals or options.trace_trigger):
            raise SpecError(
                "a trace's window or signals are given, but no trace; add --trace FILE.vcd"
            )
        if len(windows) > 1:
            raise SpecError("the trace has a window of patterns and one of time; give only one")
        self.traced_patterns: range | None = range(self.first, self.first + DEFAULT_TRACED_PATTERNS)
        self.traced_ns: range | None = None
        if options.trace_time is not None:
            self.traced_patterns = None
            self.traced_ns = window_of(
                options.trace_time,
                lambda text: settings.time_ns(text, "a traced time"),
                "the traced times",
                "1ms:2ms",
            )
            if self.traced_ns.stop <= self.start_ns:
                raise SpecError(
                    f"the trace ends at {units.show_ns(self.traced_ns.stop)}, but it is already "
                    f"{units.show_ns(self.start_ns)} since power-on; trace later times"
                )
        elif options.trace_patterns is not None:
            self.traced_patterns = window_of(
                options.trace_patterns,
                lambda text: whole_number(text, "a traced pattern"),
                "the traced patterns",
                "100:108",
            )
            start, stop = self.traced_patterns.start, self.traced_patterns.stop
            if stop <= self.first:
                raise SpecError(
                    f"the trace ends before pattern {stop}, but the machine is already at "
                    f"{self.first}; trace later patterns"
                )
            # From the run's very end there is still its set-up to trace, or its idling.
            is_empty = start > self.first and not (self.idle_ns and stop == NO_LIMIT)
            if start > self.until or (start == self.until and is_empty):
                raise SpecError(
                    f"the trace starts at pattern {start}, but the run ends "
                    f"by {self.until}; trace earlier patterns or train longer"
                )
