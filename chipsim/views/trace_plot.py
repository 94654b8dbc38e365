"""A trace as a picture, with one lane for each signal."""

import itertools
import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.arguments import checking
from chipsim.spec.numbers import window_of
from chipsim.trace.groups import Group, grouped, unit_of
from chipsim.trace.outline import Outline, first_patterns_ns, outline
from chipsim.trace.reader import Trace
from chipsim.trace.signals import STEP_NAMES, STEP_SIGNALS, Signal, matching
from chipsim.views.figure_file import check_figure_path, literal, new_figure, save_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

MOST_LANES = 100
_MOST_BY_DEFAULT = 16  # in each group
_WIDTH_INCHES, _LANE_INCHES, _FRAME_INCHES = 11, 0.21, 0.9
_CHARACTERS_ACROSS = 125
_GAP = 0.3  # between lanes, in the height of a digital one


class _Lane(NamedTuple):
    signal: Signal
    group: Group
    times_ns: Array
    values: Array

    @property
    def is_curve(self) -> bool:
        return self.signal.bits == 0 or self.group.title == "Weights"

    @property
    def height(self) -> int:
        return 2 if self.is_curve else 1


@checking
def plot_trace(
    trace: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    signals: str | Sequence[str] | None = None,
    time: str | None = None,
) -> Path:
    """Draw a trace, and return the picture's path. The keywords are `chipsim plot`'s options."""
    opened = Trace(Path(trace))
    picture = Path(f"{os.fspath(trace)}.png" if output is None else output)
    check_figure_path(picture, [opened.path])
    save_figure(trace_figure(opened, signals, time), picture)
    return picture


def trace_figure(trace: Trace, globs: str | Sequence[str] | None, time: str | None) -> "Figure":
    chosen = _chosen(trace, globs)
    window_ns = first_patterns_ns(trace) if time is None else _window_ns(time)
    shown = outline(trace, [signal.name for signal, _ in chosen], *window_ns)
    lanes = [_Lane(signal, group, *shown.curves[signal.name]) for signal, group in chosen]
    if not globs:
        lanes = [lane for lane in lanes if np.unique(lane.values).size > 1] or lanes
    height = sum(lane.height for lane in lanes)
    figure = new_figure(_WIDTH_INCHES, _FRAME_INCHES + _LANE_INCHES * height)
    axes = figure.subplots()
    axes.set_title(
        literal(f"{trace.path.name}: {len(lanes)} of {len(trace):,} signals"), loc="left"
    )
    _draw_lanes(axes, lanes, shown)
    _label_time(axes, shown)
    return figure


def _chosen(trace: Trace, globs: str | Sequence[str] | None) -> list[tuple[Signal, Group]]:
    if not trace:
        raise SpecError(f"{trace.path} has no signals; give a trace that chipsim wrote")
    if not globs:
        return [
            (signal, group)
            for group, members in grouped(map(trace.signal, trace)).items()
            if not group.is_detail
            for signal in _spread(members)
        ]
    names = matching(trace, globs, list(dict.fromkeys(name.partition(".")[0] for name in trace)))
    if len(names) > MOST_LANES:
        raise SpecError(
            f"{len(names):,} signals match, but a plot holds {MOST_LANES}; choose fewer"
        )
    groups = grouped(map(trace.signal, names))
    return [(signal, group) for group, members in groups.items() for signal in members]


def _spread(signals: list[Signal]) -> list[Signal]:
    """Return a few, from first to last: a large network's first neurons are all inputs."""
    places = np.linspace(0, len(signals) - 1, min(len(signals), _MOST_BY_DEFAULT))
    return [signals[round(place)] for place in places]


def _window_ns(written: str) -> tuple[float, float]:
    window = window_of(
        str(written),
        lambda text: units.time_ns(text, "a plotted time"),
        "the plotted times",
        "1ms:2ms",
    )
    return window.start, window.stop


def _draw_lanes(axes: "Axes", lanes: list[_Lane], shown: Outline) -> None:
    top, middles, ranges = 0.0, [], []
    for number, (group, in_group) in enumerate(itertools.groupby(lanes, lambda lane: lane.group)):
        members, colour = list(in_group), f"C{number}"
        for lane in members:
            edges_ns = np.append(lane.times_ns, shown.end_ns)
            bottom, height = top - lane.height + _GAP / 2, lane.height - _GAP
            if lane.is_curve or lane.signal.bits == 1:
                low, high = _range(members if group.shares_scale else [lane])
                shares = (lane.values - low) / (high - low) if high > low else lane.values * 0 + 0.5
                levels = bottom + height * np.append(shares, shares[-1:] if len(shares) else np.nan)
                axes.plot(edges_ns, levels, drawstyle="steps-post", color=colour, linewidth=0.8)
                ranges.append(_range_text(lane, low, high))
            else:
                _draw_words(axes, lane, edges_ns, (bottom, bottom + height), colour, shown)
                ranges.append("")
            middles.append(top - lane.height / 2)
            top -= lane.height
            axes.axhline(top, color="0.6" if lane is members[-1] else "0.92", linewidth=0.5)
    axes.set_ylim(top, 0)
    axes.set_yticks(middles, [literal(lane.signal.name) for lane in lanes])
    axes.tick_params(axis="y", length=0, labelsize=9)
    scales = axes.secondary_yaxis("right")
    scales.set_ticks(middles, ranges)
    scales.tick_params(length=0, labelsize=8, labelcolor="0.35")


def _range(lanes: list[_Lane]) -> tuple[float, float]:
    values = np.concatenate([lane.values for lane in lanes])
    values = values[np.isfinite(values)]
    if lanes[0].signal.bits == 1 or not len(values):
        return 0, 1
    return float(values.min()), float(values.max())


def _range_text(lane: _Lane, low: float, high: float) -> str:
    if not lane.is_curve:
        return ""
    unit = unit_of(lane.signal)
    if low == high:
        return units.show(low, unit)
    # Enough digits to tell the ends apart, however small the ripple is beside the level.
    decimals = 2 - math.floor(math.log10(high - low))
    return " to ".join(units.show(round(end, decimals) + 0.0, unit, 7) for end in (low, high))


def _draw_words(
    axes: "Axes",
    lane: _Lane,
    edges_ns: Array,
    rails: tuple[float, float],
    colour: str,
    shown: Outline,
) -> None:
    """Draw a box for each value, with the value in it if that fits."""
    axes.hlines(rails, edges_ns[0], edges_ns[-1], color=colour, linewidth=0.6)
    axes.vlines(edges_ns[1:-1], *rails, color=colour, linewidth=0.6)
    room = np.diff(edges_ns) * _CHARACTERS_ACROSS / (shown.end_ns - shown.start_ns)
    for n in np.flatnonzero((room > 1) & np.isfinite(lane.values)):
        value = int(lane.values[n])
        words = [f"{value:X}" if lane.group.is_hexadecimal else str(value)]
        if lane.signal.name in STEP_SIGNALS:
            words.insert(0, STEP_NAMES.get(str(value), words[0]))
        word = next((word for word in words if len(word) < room[n]), "")
        middle = edges_ns[n : n + 2].mean(), sum(rails) / 2
        axes.text(*middle, word, ha="center", va="center_baseline", fontsize=7)


def _label_time(axes: "Axes", shown: Outline) -> None:
    """Count from power-on or, if the labels would then be long, from a round time just before."""
    round_ns = 10 ** (math.ceil(math.log10(shown.end_ns - shown.start_ns)) + 3)
    origin_ns = shown.start_ns // round_ns * round_ns
    axes.set_xlim(shown.start_ns, shown.end_ns)
    axes.xaxis.set_major_formatter(lambda ns, _: units.show((ns - origin_ns) / 1e9, "s", 7))
    after = f" after {units.show_ns(round(origin_ns), 15)}" if origin_ns else ""
    axes.set_xlabel(f"hardware time{after}")
