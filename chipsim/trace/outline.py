"""A stretch of a trace, thinned to what a picture can show, in memory that does not grow."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.trace.focus import PATTERN, STEP, Focus
from chipsim.trace.reader import Trace

_FEWEST_COLUMNS = 2048


class Outline(NamedTuple):
    start_ns: float
    end_ns: float
    curves: dict[str, tuple[Array, Array]]  # times in ns, and values; each holds until the next


def first_patterns_ns(trace: Trace) -> tuple[float, float]:
    """Return the stretch that the trace's layout zooms to."""
    names = [name for name in (STEP, PATTERN) if name in trace]
    focus = Focus(names)

    def see(times_ns: Array, ids: Array, values: Array) -> bool:
        focus.see(times_ns, ids, values)
        return focus.is_found

    if names:
        trace.stream(names, see, changes_a_batch=64)
    return focus.window_ns(*map(round, trace.extent_ns()))


def outline(trace: Trace, names: Sequence[str], start_ns: float, end_ns: float) -> Outline:
    """Keep each signal's first, lowest, highest and last value in each of some thousand columns."""
    first_ns, last_ns = trace.extent_ns()
    if first_ns == last_ns:
        raise SpecError(f"{trace.path} holds only one instant; trace a longer window")
    if start_ns >= last_ns or end_ns <= first_ns:
        extent = ":".join(units.show_ns(round(edge), 9) for edge in (first_ns, last_ns))
        raise SpecError(f"{trace.path} holds nothing at those times; choose some within {extent}")
    start_ns, end_ns = max(start_ns, first_ns), min(end_ns, last_ns)
    column_ns = (end_ns - start_ns) / _FEWEST_COLUMNS
    curves = [(np.empty(0), np.empty(0))] * len(names)

    def see(times_ns: Array, ids: Array, values: Array) -> bool:
        for signal in np.unique(ids).tolist():
            own = (ids == signal) & (times_ns <= end_ns)
            times, levels = map(
                np.concatenate, zip(curves[signal], (times_ns[own], values[own]), strict=True)
            )
            since = max(0, int(np.searchsorted(times, start_ns, side="right")) - 1)
            times, levels = np.maximum(times[since:], start_ns), levels[since:]
            kept = _extremes((times - start_ns) // column_ns, levels)
            curves[signal] = times[kept], levels[kept]
        return bool(times_ns[-1] > end_ns)

    trace.stream(names, see)
    return Outline(start_ns, end_ns, dict(zip(names, curves, strict=True)))


def _extremes(columns: Array, values: Array) -> Array:
    if not len(values):
        return np.empty(0, np.int64)
    firsts = np.flatnonzero(np.diff(columns, prepend=-math.inf))
    counts = np.diff(firsts, append=len(values))
    kept = [firsts, firsts + counts - 1]
    for extreme in (np.fmin, np.fmax):
        places = np.flatnonzero(values == np.repeat(extreme.reduceat(values, firsts), counts))
        kept.append(places[np.diff(columns[places], prepend=-math.inf) > 0])
    return np.unique(np.concatenate(kept))
