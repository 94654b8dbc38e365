"""The graphs: learning curves, volatility through an anneal, and the boards' capacitors."""

import itertools
from collections import deque

import numpy as np
from bokeh.models import ColumnDataSource

from chipsim import units
from chipsim.kernels.compiler import Array
from chipsim.sim.live import LiveRun
from chipsim.sim.presentation import ANNEAL
from chipsim.views.dashboard import style
from chipsim.views.dashboard.series import Series

_CAPACITOR_SAMPLES = 200


class LearningPanels:
    """Percent correct and error. Earlier seeds are faint, and are sent only once."""

    def __init__(self, series: Series) -> None:
        lead = series.lead
        unit = lead.machine.driver.ERROR_UNIT.strip()
        error = "Mean square error" + f", {unit}" * bool(unit)
        self.plots = [
            style.panel(title, x_axis_label="patterns", x_range=(0, 1), y_range=span)
            for title, span in (
                ("Percent correct", (-3, 103)),
                ("Wrong bits a pattern" if lead.lesson.network.two_way else error, (0, 1)),
            )
        ]
        self._present, self._earlier, self._earlier_shown = [], [], 0
        for run, colour in zip(series.runs, style.MACHINE_COLOURS, strict=False):
            present, earlier = (ColumnDataSource(dict(x=[], correct=[], error=[])) for _ in "ab")
            present.name = f"curve of {run.machine.settings.board.name}"
            self._present.append(present)
            self._earlier.append(earlier)
            for plot, y in zip(self.plots, ("correct", "error"), strict=True):
                plot.multi_line("x", y, color=colour, alpha=0.3, source=earlier)
                legend = {"legend_label": run.machine.settings.board.name} if y == "error" else {}
                plot.line("x", y, color=colour, line_width=2, source=present, **legend)
                plot.xaxis.ticker.desired_num_ticks = 4
        self.plots[1].legend[0].update(label_text_font_size="11px", padding=2, margin=2, spacing=0)

    def show(self, series: Series) -> None:
        present = [run.curve() for run in series.runs]
        for curve, source in zip(present, self._present, strict=True):
            source.data = dict(zip(source.data, style.small(curve), strict=True))
        patterns, _, errors = np.hstack([*present, *itertools.chain(*series.finished)])
        highest = style.rounded_up(errors.max(initial=0) or 1)
        self.plots[1].y_range.update(start=-0.03 * highest, end=1.03 * highest)
        for plot in self.plots:
            plot.x_range.end = min(
                style.rounded_up(patterns.max(initial=500)), series.patterns_a_run
            )
        if self._earlier_shown != len(series.finished):
            self._earlier_shown = len(series.finished)
            for source, curves in zip(
                self._earlier, zip(*series.finished, strict=True), strict=True
            ):
                source.data = {
                    key: [style.small(curve[row]) for curve in curves]
                    for row, key in enumerate(source.data)
                }


class VolatilityPanel:
    def __init__(self, run: LiveRun, colour: str) -> None:
        self.plot = style.panel(
            f"Volatility: {run.machine.settings.board.name}",
            x_axis_label="microseconds of the anneal"
            if run.machine.hardware
            else "temperature step",
            x_range=(0, 1),
            y_range=(-0.03, 1.03),
        )
        self._source = ColumnDataSource(dict(x=[], y=[]))
        self.plot.line("x", "y", color=colour, line_width=2, source=self._source)

    def show(self, run: LiveRun) -> None:
        x = y = np.empty(0)
        seen = run.presentation
        if seen and seen.volatility.size and (run.step or ANNEAL) >= ANNEAL:
            y, anneal = seen.volatility, seen.spans[ANNEAL - 1]
            x = np.arange(1.0, y.size + 1)
            if run.machine.hardware:
                x *= (anneal.end_ns - anneal.start_ns) / 1000 / y.size
            self.plot.x_range.end = float(x[-1])
        self._source.data = dict(x=style.small(x), y=style.small(y))


class CapacitorsPanel:
    """The first few weights' capacitors, as they were at each of the last refreshes of the page."""

    def __init__(self, run: LiveRun) -> None:
        self._links = tuple(np.argwhere(run.lesson.network.links)[: len(style.CHANNEL_COLOURS)].T)
        self._colours = list(style.CHANNEL_COLOURS[: self._links[0].size])
        self.plot = style.panel(
            "Capacitor voltages",
            x_axis_label="seconds of hardware time",
            y_axis_label="V",
            x_range=(0, 1),
            y_range=(-1, 1),
        )
        self._samples: deque[list[float]] = deque(maxlen=_CAPACITOR_SAMPLES)
        self._source = ColumnDataSource(dict(x=[], y=[], colour=[]))
        self.plot.multi_line("x", "y", color="colour", line_width=1.5, source=self._source)

    def show(self, run: LiveRun, weights_v: Array) -> None:
        seconds = units.seconds(run.hardware_ns)
        if self._samples and seconds < self._samples[-1][0]:  # the next seed has powered on
            self._samples.clear()
        self._samples.append([seconds, *weights_v[self._links]])
        x, *ys = style.small(np.transpose(self._samples))
        reach_v, stride = (
            style.rounded_up(np.abs(ys).max() or 1),
            style.rounded_up(np.ptp(x) / 4 or 0.01),
        )
        self.plot.y_range.update(start=-reach_v, end=reach_v)
        self.plot.x_range.update(
            start=float(x[0] // stride * stride), end=float(x[-1] // stride + 1) * stride
        )
        self._source.data = dict(x=[x] * len(ys), y=ys, colour=self._colours)
