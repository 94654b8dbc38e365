"""A sweep as a picture: curves with their intervals, and a shmoo if two settings vary."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chipsim.views.figure_file import literal, new_figure
from chipsim.views.study_words import heading, point_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Lines = Sequence[Mapping[str, Any]]

_MOST_TICKS = 12
_MOST_NAMED_CURVES = 10  # as many as there are colours
_SPREAD = 0.2  # of a step, between curves that would otherwise hide one another


def sweep_figure(lines: Lines) -> "Figure":
    values = {
        name: list(dict.fromkeys(line["settings"][name] for line in lines))
        for name in lines[0]["settings"]
    }
    varied = {name: listed for name, listed in values.items() if len(listed) > 1}
    rows = 2 if len(varied) == 2 else 1
    figure = new_figure(11, 4.2 * rows + 0.6)
    figure.suptitle("\n".join(map(literal, heading(lines[0]))), fontsize=11)
    panels = figure.subplots(rows, 2, squeeze=False)
    if rows == 2:
        _shmoo(panels[0, 0], lines, varied, "yield", "Yield, %")
        _shmoo(panels[0, 1], lines, varied, "yield_without_mismatch", "Yield without mismatch, %")
    across = next(iter(varied or values), "")
    score, share = panels[-1]
    _curves(score, share, lines, across, [name for name in varied if name != across])
    return figure


def _ticks(axis: Any, name: str, values: Sequence[Any]) -> None:
    """Space the values evenly, in the order given: they may be words, or span many decades."""
    places = range(len(values))[:: -(-len(values) // _MOST_TICKS)]
    axis.set_ticks(places, [literal(values[place]) for place in places])
    axis.set_label_text(literal(name))


def _percent(lines: Lines, key: str) -> Any:
    return np.array([line[key] for line in lines], float) * (1 if key == "score" else 100)


def _shmoo(
    axes: "Axes", lines: Lines, varied: Mapping[str, list[Any]], key: str, title: str
) -> None:
    (across, columns), (up, rows) = varied.items()
    percent = _percent(lines, key).reshape(len(columns), len(rows)).T
    axes.imshow(percent, cmap="RdYlBu", vmin=0, vmax=100, origin="lower", aspect="auto")
    axes.set(title=title, facecolor="0.8")
    _ticks(axes.xaxis, across, columns)
    _ticks(axes.yaxis, up, rows)
    if max(percent.shape) > _MOST_TICKS:
        axes.figure.colorbar(axes.images[0], ax=axes)
        return
    for (row, column), value in np.ndenumerate(percent):
        text = "n/a" if np.isnan(value) else f"{value:.0f}"
        colour = "white" if abs(value - 50) > 30 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour)


def _curve(axes: "Axes", lines: Lines, key: str, shift: float, **style: Any) -> None:
    middle = _percent(lines, key)
    ends = np.array([line[f"{key}_interval"] or [None, None] for line in lines], float).T
    reach = np.abs(ends * (1 if key == "score" else 100) - middle)
    axes.errorbar(np.arange(len(lines)) + shift, middle, reach, capsize=3, markersize=5, **style)


def _curves(score: "Axes", share: "Axes", lines: Lines, across: str, others: list[str]) -> None:
    curves = defaultdict(list)
    for line in lines:
        curves[point_name({name: line["settings"][name] for name in others})].append(line)
    for place, (name, points) in enumerate(curves.items()):
        shift = _SPREAD * (place - (len(curves) - 1) / 2) / len(curves)
        label = literal(name) if len(curves) <= _MOST_NAMED_CURVES else ""
        _curve(score, points, "score", shift, fmt="o-", color=f"C{place}", label=label)
        _curve(
            share, points, "yield", shift, fmt="o-", color=f"C{place}", label="dies" * (not name)
        )
    if not others:
        style = {"fmt": "s--", "color": "0.5", "label": "without mismatch"}
        _curve(share, lines, "yield_without_mismatch", _SPREAD / 4, **style)
        share.legend(fontsize=9)
    score.axhline(lines[0]["threshold"], color="0.5", linestyle=":", label="threshold")
    score.legend(fontsize=9)
    score.set(title="Mean score, with its 95% interval", ylabel="correct, %")
    share.set(title="Yield, with its 95% interval", ylabel="dies that pass, %")
    values = [line["settings"].get(across, "") for line in next(iter(curves.values()))]
    for axes in (score, share):
        _ticks(axes.xaxis, across, values)
        axes.set(xlim=(-0.4, len(values) - 0.6), ylim=(-3, 103))
