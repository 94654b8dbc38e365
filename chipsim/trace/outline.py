"""A stretch of a trace, thinned to what a picture can show, in memory that does not grow."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.trace.focus import PATTERN, STEP, Focus
from chipsim.trace.reader import Trace

_COLUMNS = 2048


class Outline(NamedTuple):
    start_ns: float
    end_ns: float
    curves: dict[str, tuple[Array, Array]]  # times in ns, and values; each holds until the next


def first_patterns_ns(trace: Trace) -> tuple[float, float]:
    """Return the stretch that the trace's layout zooms to."""
    names = [name for name in (STEP, PATTERN) if name in trace]
    focus = Focus(names)
    for index, times_ns, values in trace.pieces(names) if names else ():
        focus.see(times_ns, np.full(len(values), index), values)
        if focus.is_found:
            break
    return focus.window_ns(*map(round, trace.extent_ns()))


def outline(trace: Trace, names: Sequence[str], start_ns: float, end_ns: float) -> Outline:
    """Keep each signal's first, lowest, highest and last value in each column of the picture."""
    first_ns, last_ns = trace.extent_ns()
    if first_ns == last_ns:
        raise SpecError(f"{trace.path} holds only one instant; trace a longer window")
    if start_ns >= last_ns or end_ns <= first_ns:
        extent = ":".join(units.show_ns(round(edge), 9) for edge in (first_ns, last_ns))
        raise SpecError(f"{trace.path} holds nothing at those times; choose some within {extent}")
    start_ns, end_ns = max(start_ns, first_ns), min(end_ns, last_ns)
    edges_ns = np.linspace(start_ns, end_ns, _COLUMNS, endpoint=False)
    curves = [(np.empty(0), np.empty(0))] * len(names)
    for index, *piece in trace.pieces(names, end_ns):
        times_ns, values = map(np.concatenate, zip(curves[index], piece, strict=True))
        since, until = np.searchsorted(times_ns, (start_ns, end_ns), side="right")
        shown = slice(max(since - 1, 0), until)
        times_ns, values = np.maximum(times_ns[shown], start_ns), values[shown]
        kept = _extremes(np.searchsorted(times_ns, edges_ns), values)
        curves[index] = times_ns[kept], values[kept]
    return Outline(start_ns, end_ns, dict(zip(names, curves, strict=True)))


def _extremes(column_starts: Array, values: Array) -> Array:
    """Return the places of each column's first, last, lowest and highest value."""
    firsts = column_starts[np.diff(column_starts, append=len(values)) > 0]
    counts = np.diff(firsts, append=len(values))
    is_kept = np.zeros(len(values), np.bool_)
    is_kept[firsts] = is_kept[firsts + counts - 1] = True
    for extreme in (np.fmin, np.fmax):
        places = np.flatnonzero(values == np.repeat(extreme.reduceat(values, firsts), counts))
        found = np.searchsorted(places, firsts)
        is_kept[places[found[found < len(places)]]] = True
    return np.flatnonzero(is_kept)
