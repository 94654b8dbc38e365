"""The points of a sweep: every combination of the varied settings' values."""

import itertools
import math
import numbers
import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from chipsim.errors import SpecError
from chipsim.spec.setting import Value
from chipsim.studies.template import Variant

MOST_POINTS = 4096


class Point(NamedTuple):
    settings: dict[str, Value]  # the varied ones, as the user wrote them
    variant: Variant


def _plain(value: object) -> Value:
    """Return a bare number as a number, whether it was typed or came from Python, else text."""
    text = str(value).strip()
    if re.fullmatch(r"0|-?[1-9][0-9]{0,17}", text):
        return int(text)
    is_number = re.fullmatch(r"-?[0-9]+(\.[0-9]+)?(e[-+][0-9]+)?", text)
    return float(text) if is_number and str(float(text)) == text else text


def _values(name: str, written: object) -> list[Value]:
    written = written.tolist() if isinstance(written, np.ndarray) and not written.ndim else written
    if isinstance(written, str | numbers.Real):
        written = str(written).split(",")
    listed = itertools.islice(written if isinstance(written, Iterable) else (), MOST_POINTS + 1)
    values = [_plain(value) for value in listed]
    if not values or "" in values:
        raise SpecError(f"{name} is varied over {written!r}, which lacks a value; list them: A,B")
    if len(set(values)) < len(values):
        repeated = next(value for value in values if values.count(value) > 1)
        raise SpecError(f"{name} is varied over {repeated} twice; give each value once")
    return values


def read_axes(vary: Mapping[str, object]) -> dict[str, list[Value]]:
    axes: dict[str, list[Value]] = {}
    for written_name, written in vary.items():
        name = str(written_name).strip().lower()
        if name in axes:
            raise SpecError(f"{name} is varied twice; list all its values in one place")
        axes[name] = _values(name, written)
    if math.prod(map(len, axes.values())) > MOST_POINTS:
        raise SpecError(
            f"the grid of {', '.join(axes)} has more than the limit of {MOST_POINTS:,} points; "
            "vary fewer values"
        )
    return axes


def points(axes: Mapping[str, list[Value]], base: Variant) -> list[Point]:
    """Return the grid, with the last setting changing fastest."""
    fixed = dict(base.settings)
    for name, values in axes.items():
        # The same setting may be set for one time and varied for another.
        times = {str(value).partition("@")[2] for value in values}
        if times & {text.partition("@")[2].strip() for text in fixed.get(name, ())}:
            raise SpecError(f"{name} is both set and varied; leave out one or the other")
    grid = []
    for combination in itertools.product(*axes.values()):
        chosen = dict(zip(axes, combination, strict=True))
        varied = {name: (*fixed.get(name, ()), str(value)) for name, value in chosen.items()}
        grid.append(Point(chosen, Variant(tuple((fixed | varied).items()), base.without)))
    return grid
