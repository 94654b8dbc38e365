"""The topology, with each neuron's state as a pie."""

import math

import numpy as np
from bokeh.models import ColumnDataSource

from chipsim.kernels.compiler import Array
from chipsim.sim.live import LiveRun
from chipsim.spec.network import Network
from chipsim.views.dashboard import style

_NEURONS_A_COLUMN, _MOST_LINKS_DRAWN, _LONGEST_LABEL = 12, 500, 14
_HEIGHT_PX, _LARGEST_RADIUS_PX = 190, 15
_TOP = math.pi / 2


def _positions(network: Network) -> tuple[Array, Array, int]:
    """Return x and y in 0..1, layer by layer with the bias last, and the longest column."""
    rows = max(_NEURONS_A_COLUMN, math.isqrt(network.size // 2))
    xs, ys, left = [], [], 0
    for size in network.layers:
        columns = -(-size // rows)
        height = -(-size // columns)
        column, row = np.divmod(np.arange(size), height)
        xs.append(left + column)
        ys.append(1 - (row + 0.5) / height)
        left += columns + 2
    x = np.concatenate([*xs, [xs[0].max() + 1.5]])
    return x / x.max(), np.concatenate([*ys, [-0.08]]), min(max(network.layers), rows)


class NetworkPanel:
    def __init__(self, run: LiveRun, width_px: int) -> None:
        network, labels = run.lesson.network, run.lesson.task.labels
        x, y, rows = _positions(network)
        across = np.diff(np.unique(x[:-1])).min() * width_px * 0.7
        radius = min(_LARGEST_RADIUS_PX, 0.46 * _HEIGHT_PX / rows, 0.46 * across)
        self.plot = plot = style.panel(
            f"{run.machine.settings.board.name}: neurons, {network}",
            axes=False,
            x_range=(-0.12, 1.5 if labels else 1.12),
            y_range=(-0.2, 1.03),
        )
        links = np.tril(network.links | network.links.T) if network.two_way else network.links
        self._links = np.nonzero(links & (links.sum() <= _MOST_LINKS_DRAWN))
        targets, sources = self._links
        self._lines = ColumnDataSource(
            dict(x0=x[sources], y0=y[sources], x1=x[targets], y1=y[targets], share=0.0 * targets)
        )
        colour = {"field": "share", "transform": style.by_sign(1, "#e4e6ea")}
        plot.segment("x0", "y0", "x1", "y1", color=colour, line_width=1.5, source=self._lines)
        plot.scatter(x, y, size=2 * radius, fill_color="white", line_color="#7a828c")
        self._pies = ColumnDataSource(dict(x=x, y=y, state=0 * x, end=0 * x + _TOP))
        plot.wedge(
            *("x", "y", radius, _TOP, "end"),
            radius_units="screen",
            fill_color={"field": "state", "transform": style.by_sign(1e-9, "white")},
            line_color=None,
            source=self._pies,
        )
        named = [network.bias, *(network.outputs[-len(labels) :] if labels else ())]
        texts = ["bias", *(label[:_LONGEST_LABEL] for label in labels or ())]
        if len(named) != len(texts) or len(named) > _NEURONS_A_COLUMN + 1:
            named, texts = named[:1], texts[:1]
        plot.text(
            *(x[named], y[named], texts),
            x_offset=radius + 4,
            text_baseline="middle",
            text_font_size="11px",
        )

    def show(self, states: Array, shares: Array) -> None:
        angles = 2 * math.pi * np.minimum(np.abs(states), 0.9999)  # a whole turn draws as none
        self._pies.data.update(state=style.small(states), end=style.small(_TOP + angles))
        if self._links[0].size:
            self._lines.data.update(share=style.small(shares[self._links]))
