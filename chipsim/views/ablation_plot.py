"""An ablation as a picture: what each impairment costs, the dearest at the top."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from chipsim.views.figure_file import literal, new_figure
from chipsim.views.study_words import heading

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_BARS = {"cost_among_others": "among the others", "cost_alone": "alone"}
_BAR_HEIGHT = 0.35


def ablation_figure(lines: Sequence[Mapping[str, Any]]) -> "Figure":
    figure = new_figure(11, 2 + 0.7 * len(lines))
    figure.suptitle("\n".join(map(literal, heading(lines[0]))), fontsize=11)
    score, patterns = figure.subplots(1, 2, sharey=True, width_ratios=(2, 1))
    places = np.arange(len(lines))
    for place, (key, label) in enumerate(_BARS.items()):
        costs = np.array([line[key] for line in lines])
        ends = np.array([line[f"{key}_interval"] or [None, None] for line in lines], float).T
        shifted = places + (place - 0.5) * _BAR_HEIGHT
        score.barh(shifted, costs, _BAR_HEIGHT, xerr=np.abs(ends - costs), capsize=3, label=label)
    score.set_yticks(places, [line["impairment"] for line in lines])
    score.invert_yaxis()
    score.set(title="Cost in score, with its 95% interval", xlabel="percentage points lost")
    score.legend(fontsize=9)
    extra = np.array([line["extra_patterns"] for line in lines], float)
    patterns.barh(places, extra, 2 * _BAR_HEIGHT, color="0.6")
    patterns.set(title="Cost in training", xlabel="extra patterns")
    for axes in (score, patterns):
        axes.axvline(0, color="black", linewidth=0.8)
    return figure
