"""The value of `anneal.schedule`: points of time, gain and noise, joined by geometric ramps."""

import itertools
from collections.abc import Mapping
from typing import NamedTuple

from chipsim import units
from chipsim.errors import SpecError

NAME = "anneal.schedule"
MOST_POINTS = 100  # a deep network anneals twice, and the generator's program has 256 words
_LONGEST_NS = 10 * units.NS_PER_SECOND
_GAINS = 1e-6, 1e3
_NOISES = {"A": (1e-15, 1), "V": (1e-9, 100)}  # by unit, unless it is 0
_KEYS = ("time", "gain", "noise")


class Point(NamedTuple):
    time_ns: int
    gain: float
    noise: float


def _point(written: object, noise_unit: str) -> Point:
    parts: list[object] = list(written.split(":")) if isinstance(written, str) else []
    if isinstance(written, Mapping):
        table = {"noise": 0} | {str(key).lower(): value for key, value in written.items()}
        parts = [table[key] for key in _KEYS] if set(table) == set(_KEYS) else []
    if len(parts) not in (2, 3):
        raise SpecError(
            f"{NAME} has the point {written!r}; write TIME:GAIN:NOISE with ; "
            "between points, or tables of time, gain and noise"
        )
    time, gain, noise = [*parts, 0][:3]
    point = Point(
        units.time_ns(time, f"a time in {NAME}"),
        float(units.exact(gain, "", f"a gain in {NAME}")),
        float(units.exact(noise, noise_unit, f"a noise in {NAME}")),
    )
    if not _GAINS[0] <= point.gain <= _GAINS[1]:
        raise SpecError(
            f"a gain in {NAME} is {gain}, but must be from {_GAINS[0]} to {_GAINS[1]:g}"
        )
    low, high = _NOISES[noise_unit]
    if point.noise and not low <= point.noise <= high:
        raise SpecError(
            f"a noise in {NAME} is {noise}, but must be 0, or from {units.show(low, noise_unit)} "
            f"to {units.show(high, noise_unit)}"
        )
    return point


def parse(written: object, noise_unit: str) -> list[Point]:
    """Return the points in `0:0.1:50uA; 10us:1:2uA`, or in a list of tables."""
    if not isinstance(written, list | tuple):
        written = [part for part in str(written).split(";") if part.strip()]
    if len(written) > MOST_POINTS:
        raise SpecError(f"{NAME} has {len(written):,} points; give at most {MOST_POINTS}")
    points = [_point(point, noise_unit) for point in written]
    if not points or points[0].time_ns or not 0 < points[-1].time_ns <= _LONGEST_NS:
        raise SpecError(
            f"{NAME} must have its first point at time 0, and its last at the anneal's end, "
            f"within {units.show_ns(_LONGEST_NS)}; write it like 0:0.01; 10us:1"
        )
    for start, end in itertools.pairwise(points):
        span = f"from {units.show_ns(start.time_ns, 19)} to {units.show_ns(end.time_ns, 19)}"
        if end.time_ns < start.time_ns:
            raise SpecError(f"{NAME} goes back in time, {span}; put its points in order")
        if end.time_ns > start.time_ns and bool(start.noise) != bool(end.noise):
            raise SpecError(
                f"{NAME} ramps the noise to or from 0 {span}, which a geometric ramp cannot; use a "
                "small noise, or jump with two points at one time. It is cut at the end anyway"
            )
    return points


def show(points: list[Point], noise_unit: str) -> str:
    return "; ".join(
        ":".join(
            [
                units.show_ns(time_ns, 19),
                units.show_all(gain, ""),
                units.show_all(noise, noise_unit),
            ]
        )
        for time_ns, gain, noise in points
    )
