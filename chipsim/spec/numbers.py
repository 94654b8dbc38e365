"""Checking the whole numbers and the windows among a run's options."""

import itertools
from collections.abc import Callable

import numpy as np

from chipsim import units
from chipsim.errors import SpecError

NO_LIMIT = 2**62


def whole_number(written: object, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    number = units.exact(written, "", name)
    if number != number.to_integral_value() or not low <= number <= high:
        raise SpecError(f"{name} is {written}, but must be a whole number from {low} to {high:,}")
    return int(number)


def window_of(written: object, parse: Callable[[str], int], name: str, example: str) -> range:
    """Read `A:B`, a pair, a range or a slice. An end that is left out is 0 or NO_LIMIT."""
    ends: list[object]
    if isinstance(written, range | slice):
        ends = [written.start, written.stop] if written.step in (None, 1) else []
    elif np.iterable(written) and not isinstance(written, str):
        ends = list(itertools.islice(written, 3))
    else:
        ends = [*str(written).split(":")]
    parts = ["" if end is None else str(end) for end in ends]
    if len(parts) == 2:
        start, stop = (
            parse(part) if part.strip() else end
            for part, end in zip(parts, (0, NO_LIMIT), strict=True)
        )
        if start < stop:
            return range(start, stop)
    raise SpecError(f"{name} are {written!r}; write A:B with A below B, such as {example}")
