"""The weights as squares by sign and size or, when they are too many, as an image."""

import numpy as np
from bokeh.models import ColumnDataSource

from chipsim.kernels.compiler import Array
from chipsim.sim.live import LiveRun
from chipsim.spec.chips import TILE_NEURONS
from chipsim.views.dashboard import style

_MOST_NEURONS_AS_SQUARES, _MOST_PIXELS_A_SIDE, _IMAGE_LEVELS = 40, 256, 127


class WeightsPanel:
    """Neurons have the machine's numbers, so that a cascade's chips are blocks."""

    def __init__(self, run: LiveRun) -> None:
        self._places = places = run.machine.driver.placement
        self._side = side = int(places.max()) + 1
        self.plot = plot = style.panel(
            "Weights",
            x_range=(-0.5, side - 0.5),
            y_range=(side - 0.5, -0.5),
            x_axis_label="from neuron",
            y_axis_label="to neuron",
        )
        plot.grid.visible = False
        self._links = targets, sources = np.nonzero(run.lesson.network.links)
        self._as_squares = side <= _MOST_NEURONS_AS_SQUARES
        if self._as_squares:
            x, y = places[sources], places[targets]
            self._source = ColumnDataSource(dict(x=x, y=y, share=0.0 * x, side=0.0 * x))
            plot.rect(x, y, 0.96, 0.96, color="#eef0f3", line_color=None)
            colour = {"field": "share", "transform": style.by_sign(1e-9, "white")}
            plot.rect("x", "y", "side", "side", color=colour, line_color=None, source=self._source)
            plot.axis.ticker = list(range(0, side, 1 + side // 12))
        else:
            self._source = ColumnDataSource(dict(image=[np.zeros((1, 1), np.int8)]))
            colours = style.by_sign(_IMAGE_LEVELS, "white")
            plot.image("image", -0.5, -0.5, side, side, color_mapper=colours, source=self._source)
        if run.machine.settings.board.is_cascade:
            starts = list(range(0, side + 1, TILE_NEURONS))
            edges = [start - 0.5 for start in starts]
            plot.vspan(edges, color=style.INK, line_alpha=0.6)
            plot.hspan(edges, color=style.INK, line_alpha=0.6)
            plot.axis.ticker = starts[:: 1 + len(starts) // 10]
        self._heading = "Weights, by chip" if run.machine.settings.board.is_cascade else "Weights"

    def show(self, shares: Array, largest: str) -> None:
        self.plot.title.text = f"{self._heading}: red +, blue -, to {largest}"
        if self._as_squares:
            drawn = style.small(shares[self._links])
            self._source.data.update(share=drawn, side=0.9 * np.sqrt(np.abs(drawn)))
            return
        image = np.zeros((self._side, self._side), np.int8)
        image[np.ix_(self._places, self._places)] = shares * _IMAGE_LEVELS
        stride = -(-self._side // _MOST_PIXELS_A_SIDE)
        self._source.data.update(image=[image[::stride, ::stride].copy()])
