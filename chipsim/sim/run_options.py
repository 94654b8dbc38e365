"""How long a run trains, and what it records and does afterwards, checked before it starts."""

import itertools
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings

NO_LIMIT = 2**62
DEFAULT_TRACED_PATTERNS = 8
MOST_IDLE_TIMES = 1000


class Progress(NamedTuple):
    patterns: int
    share: float  # of the run, or of its budget if it stops at convergence


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """As the user wrote them. Limits count from where the machine is."""

    patterns: int | str | None = None
    duration: str | None = None
    idle: str | Sequence[str] | None = None
    trace: str | os.PathLike[str] | None = None
    trace_patterns: str | Sequence[int | None] | None = None
    trace_time: str | Sequence[str | None] | None = None
    signals: str | Sequence[str] | None = None
    progress: Callable[[Progress], None] | None = None

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> Self:
        names = [field.name for field in fields(cls)]
        for keyword in keywords:
            if keyword not in names:
                raise unknown(
                    "option", keyword, [*names, "layers", "connect", "settings", "rule", "seed"]
                )
        return cls(**keywords)


def _window(
    written: str | Sequence[Any], parse: Callable[[str], int], name: str, example: str
) -> range:
    parts = (
        written.split(":")
        if isinstance(written, str)
        else ["" if p is None else str(p) for p in written]
    )
    if len(parts) == 2:
        start, stop = (
            parse(part) if part.strip() else end
            for part, end in zip(parts, (0, NO_LIMIT), strict=True)
        )
        if start < stop:
            return range(start, stop)
    raise SpecError(f"{name} are {written!r}; write A:B with A below B, such as {example}")


class RunPlan:
    """The options as numbers, for a run that starts at pattern `first` and time `start_ns`."""

    def __init__(self, options: RunOptions, settings: Settings, first: int, start_ns: int) -> None:
        self.options, self.first, self.start_ns = options, first, start_ns
        self.to_convergence = options.patterns is None and options.duration is None
        self.until, self.deadline_ns = NO_LIMIT, units.NEVER_NS
        if options.patterns is not None:
            self.until = first + whole_number(options.patterns, "patterns", high=10**15)
        if options.duration is not None:
            self.deadline_ns = start_ns + settings.time_ns(options.duration, "duration")
        if self.to_convergence:
            self.until = first + settings.whole("rule.budget")
        self._plan_idling(settings)
        self._plan_trace(settings)

    def _plan_idling(self, settings: Settings) -> None:
        idle = self.options.idle
        written = (
            []
            if idle is None
            else re.split(",", idle if isinstance(idle, str) else ",".join(map(str, idle)))
        )
        if len(written) > MOST_IDLE_TIMES:
            raise SpecError(f"idle has {len(written):,} times; give at most {MOST_IDLE_TIMES:,}")
        self.idle_ns = [settings.time_ns(text, "an idle time") for text in written]
        if any(later <= earlier for earlier, later in itertools.pairwise(self.idle_ns)):
            raise SpecError(
                f"idle is {','.join(written)}; each counts from the end of training, so put them "
                "in rising order"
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
        if options.trace is None and (windows or options.signals):
            raise SpecError(
                "a trace's window or signals are given, but no trace; add --trace FILE.vcd"
            )
        if len(windows) > 1:
            raise SpecError("the trace has a window of patterns and one of time; give only one")
        self.traced_patterns: range | None = range(self.first, self.first + DEFAULT_TRACED_PATTERNS)
        self.traced_ns: range | None = None
        if options.trace_time is not None:
            self.traced_patterns = None
            self.traced_ns = _window(
                options.trace_time,
                lambda text: settings.time_ns(text, "a traced time"),
                "the traced times",
                "1ms:2ms",
            )
        elif options.trace_patterns is not None:
            self.traced_patterns = _window(
                options.trace_patterns,
                lambda text: whole_number(text, "a traced pattern"),
                "the traced patterns",
                "100:108",
            )
            if self.traced_patterns.start > self.until:
                raise SpecError(
                    f"the trace starts at pattern {self.traced_patterns.start}, but the run ends "
                    f"by {self.until}; trace earlier patterns or train longer"
                )
