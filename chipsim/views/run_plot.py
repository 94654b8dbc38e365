"""A training run as a picture: learning curve, weights, hardware time and retention."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from chipsim import units
from chipsim.control import tally
from chipsim.sim.result import Result
from chipsim.trace.signals import STEP_NAMES
from chipsim.views.figure_file import literal, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_CURVE_POINTS = 100  # finer bins hold so few answers that they show only noise
_MOST_NUMBERED_NEURONS = 12
_MOST_IDLE_LABELS = 8


def run_figure(result: Result) -> "Figure":
    panels = [_learning_curve, _weights]
    panels += [_hardware_time] if result.hardware_seconds else []
    panels += [_retention] if result.retention else []
    rows = (len(panels) + 1) // 2
    figure = new_figure(11, 4 * rows + 0.3)
    figure.suptitle(literal(result.heading))
    for place, draw in enumerate(panels, 1):
        last_place = 2 * rows if place == len(panels) else place  # an odd one out fills its row
        draw(figure.add_subplot(rows, 2, (place, last_place)), result)
    return figure


def _scores(
    axes: "Axes", result: Result, places: ArrayLike, correct: ArrayLike, error: ArrayLike
) -> None:
    axes.plot(places, correct, ".-", color="C0", markersize=4)
    axes.set_ylabel("correct, %", color="C0")
    axes.set_ylim(-3, 103)
    errors = axes.twinx()
    errors.plot(places, error, ".-", color="C1", markersize=4)
    errors.set_ylabel("mean square error" + ", V²" * result.is_in_volts, color="C1")
    errors.set_ylim(bottom=0)


def _learning_curve(axes: "Axes", result: Result) -> None:
    axes.set_title(f"Learning: {result.percent_correct:.1f}% correct when scored afterwards")
    axes.set_xlabel("patterns")
    count = len(result.curve)
    firsts = np.linspace(0, count, min(count, _MOST_CURVE_POINTS), endpoint=False, dtype=int)
    _scores(axes, result, *tally.merged(result.curve, "mean_square_error", firsts))
    axes.set_xlim(0, 1.02 * max(1, result.patterns))


def _weights(axes: "Axes", result: Result) -> None:
    weights = np.array(result.weights, float)
    limit = np.abs(weights).max() or 1
    image = axes.imshow(weights, cmap="RdBu_r", vmin=-limit, vmax=limit)
    axes.figure.colorbar(image, ax=axes, label="V" * result.is_in_volts)
    axes.set(title="Weights", xlabel="from neuron", ylabel="to neuron")
    axes.locator_params(integer=True)
    for edge in np.cumsum(result.layers) - 0.5:
        axes.axhline(edge, color="0.5", linewidth=0.5)
        axes.axvline(edge, color="0.5", linewidth=0.5)
    if len(weights) <= _MOST_NUMBERED_NEURONS:
        for i, j in np.argwhere(weights):
            colour = "white" if abs(weights[i, j]) > 0.6 * limit else "black"
            text = f"{round(weights[i, j], 1):.3g}"
            axes.text(j, i, text, ha="center", va="center", fontsize=8, color=colour)


def _hardware_time(axes: "Axes", result: Result) -> None:
    assert result.hardware_seconds and result.hardware_seconds_by_step
    steps = result.hardware_seconds_by_step
    shares = [100 * seconds / result.hardware_seconds for seconds in steps.values()]
    bars = axes.barh([STEP_NAMES.get(step, step) for step in steps], shares)
    axes.bar_label(bars, [units.show(s, "s", 3) for s in steps.values()], padding=3, fontsize=9)
    axes.invert_yaxis()
    axes.margins(x=0.18)
    axes.set(title=f"Hardware time: {units.show(result.hardware_seconds, 's')}", xlabel="share, %")


def _retention(axes: "Axes", result: Result) -> None:
    scores = [{**result.as_dict(), "idle_seconds": 0}, *result.retention]
    places = range(len(scores))
    correct, error = ([s[key] for s in scores] for key in ("percent_correct", "mean_square_error"))
    _scores(axes, result, places, correct, error)
    labelled = places[:: -(-len(places) // _MOST_IDLE_LABELS)]
    axes.set_xticks(
        labelled, [units.show_ns(round(scores[n]["idle_seconds"] * 1e9)) for n in labelled]
    )
    axes.set(title="Retention", xlabel="idle time, in the steps given")
