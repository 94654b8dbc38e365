"""The colours, and the plain figure that every panel starts from."""

import math
from typing import Any

import numpy as np
from bokeh.models import LinearColorMapper
from bokeh.palettes import Category10, interp_palette
from bokeh.plotting import figure

from chipsim.kernels.compiler import Array

POSITIVE, NEGATIVE, INK, FAINT = "#c8372d", "#2166ac", "#27303a", "#c9ced6"
MACHINE_COLOURS = ("#0b7a75", "#e08214")  # the chosen board, and software beside it
CHANNEL_COLOURS = Category10[10]


def panel(title: str, axes: bool = True, **options: Any) -> Any:
    """Return a figure. Bokeh reads TeX in titles and axes, so users' text must stay out of them."""
    plot: Any = figure(
        title=title, tools="", toolbar_location=None, sizing_mode="stretch_both", **options
    )
    plot.title.update(text_font_size="12px", text_color=INK)
    plot.axis.visible = plot.grid.visible = axes
    plot.axis.axis_label_text_font_size = "11px"
    plot.axis.axis_label_text_font_style = "normal"
    plot.axis.axis_label_standoff = 1
    plot.axis.axis_line_color = plot.axis.major_tick_line_color = FAINT
    plot.axis.minor_tick_line_color = None
    plot.grid.grid_line_alpha = 0.5
    plot.outline_line_color = None
    return plot


def by_sign(limit: float, zero: str) -> LinearColorMapper:
    return LinearColorMapper(
        palette=list(interp_palette((NEGATIVE, zero, POSITIVE), 63)), low=-limit, high=limit
    )


def rounded_up(value: float) -> float:
    """Return a round end for an axis. Each move of one makes the browser lay out the page."""
    decade = 10.0 ** math.floor(math.log10(value))
    return next(step * decade for step in (1, 1.5, 2, 3, 5, 7, 10) if step * decade >= value)


def small(values: Any) -> Array:
    """Return numbers as they are sent to the browser."""
    return np.ascontiguousarray(values, np.float32)
