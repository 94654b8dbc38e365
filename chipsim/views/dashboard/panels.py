"""The panels that a series needs, in three rows."""

from typing import Any

import numpy as np
from bokeh.layouts import row

from chipsim.kernels.compiler import Array
from chipsim.sim.live import LiveRun
from chipsim.spec.catalogue import BOARDS
from chipsim.views.dashboard import style
from chipsim.views.dashboard.curves import CapacitorsPanel, LearningPanels, VolatilityPanel
from chipsim.views.dashboard.network import NetworkPanel
from chipsim.views.dashboard.scope import ScopePanel
from chipsim.views.dashboard.series import Series
from chipsim.views.dashboard.weights import WeightsPanel

_ROW_WIDTH_PX = 1080  # on a laptop
_WEIGHTS_WIDTH_PX = 300


def _full_weight(run: LiveRun, weights: Array) -> tuple[float, str]:
    """Return the weight that fills a square, and how to say it."""
    settings = run.machine.settings
    if settings.board.machine == BOARDS:
        return settings.real("signal.range"), f"{settings.real('signal.range'):g} V"
    if run.machine.hardware or run.lesson.network.two_way:
        return settings.max_weight, str(settings.max_weight)
    full = style.rounded_up(max(np.abs(weights).max(), 1))
    return full, f"{full:g}"


class Panels:
    def __init__(self, series: Series) -> None:
        self._series, runs, lead = series, series.runs, series.lead
        anneals = lead.lesson.network.two_way
        width_px = _ROW_WIDTH_PX // len(runs) - _WEIGHTS_WIDTH_PX
        self._machines = [(NetworkPanel(run, width_px), WeightsPanel(run)) for run in runs]
        self._learning = LearningPanels(series)
        self._volatilities = list(map(VolatilityPanel, runs, style.MACHINE_COLOURS)) * anneals
        self._scopes = [ScopePanel(lead)] if anneals or lead.machine.hardware else []
        on_boards = lead.machine.settings.board.machine == BOARDS
        self._capacitors = [CapacitorsPanel(lead)] if on_boards else []
        for _, weights in self._machines:
            weights.plot.update(sizing_mode="stretch_height", width=_WEIGHTS_WIDTH_PX)

    def rows(self) -> list[Any]:
        graphs = [panel.plot for panel in self._volatilities]
        graphs += [panel.plot for panel in self._capacitors]
        rows = [
            [plot for net, weights in self._machines for plot in (net.plot, weights.plot)],
            [*self._learning.plots, *graphs],
            [scope.plot for scope in self._scopes],
        ]
        return [
            row(
                plots,
                sizing_mode="stretch_both",
                styles={"flex": f"{share} 1 0", "min-height": "0"},
            )
            for plots, share in zip(rows, (4, 3, 3), strict=True)
            if plots
        ]

    def show(self) -> None:
        series = self._series
        for run, (network, squares) in zip(series.runs, self._machines, strict=True):
            weights = run.weights()
            full, wording = _full_weight(run, weights)
            shares = np.clip(weights / full, -1, 1)
            network.show(run.states(), shares)
            squares.show(shares, wording)
            for capacitors in self._capacitors if run is series.lead else ():
                capacitors.show(run, weights)
        for run, volatility in zip(series.runs, self._volatilities, strict=False):
            volatility.show(run)
        for scope in self._scopes:
            scope.show(series.lead)
        self._learning.show(series)
