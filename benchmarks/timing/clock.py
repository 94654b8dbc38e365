"""Timing a call, and writing the figures."""

import statistics
from time import perf_counter

_ENOUGH_SECONDS, _MOST_CALLS, _LONG_SECONDS = 0.3, 200, 3


def once(call):
    began = perf_counter()
    call()
    return perf_counter() - began


def median(call, fewest=1):
    """Return the median time of some calls, after one that loads the kernels, unless it is long."""
    if (first := once(call)) > _LONG_SECONDS:
        return first
    seconds = [once(call) for _ in range(fewest)]
    while sum(seconds) < _ENOUGH_SECONDS and len(seconds) < _MOST_CALLS:
        seconds.append(once(call))
    return statistics.median(seconds)


def figure(number):
    """Return two significant digits."""
    return f"{float(f'{number:.2g}'):,.9g}"


def duration(seconds):
    unit, size = ("s", 1) if seconds >= 1 else ("ms", 1e-3) if seconds >= 1e-3 else ("us", 1e-6)
    return f"{figure(seconds / size)} {unit}"


def side_by_side(heading, headings, columns):
    """Yield a table's rows from a dict of calls for each column. Calls are timed in order."""
    timed = [{name: duration(median(call)) for name, call in calls.items()} for calls in columns]
    yield [heading, *headings]
    for name in dict.fromkeys(name for column in timed for name in column):
        yield [name, *(column.get(name, "-") for column in timed)]
