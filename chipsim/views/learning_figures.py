"""The papers' plots of learning, drawn from the runs that their claims were judged on."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from chipsim.kernels.compiler import Array
from chipsim.studies import boards_claims, chip_claims, chip_experiments
from chipsim.studies.experiment import Runs
from chipsim.studies.statistics import Estimate, geometric_mean, mean
from chipsim.views.figure_file import literal, new_figure

_COLOURS = {"mean-field": "C0", "boltzmann": "C1", "noise-gain": "C2"}
_LABELS = {"percent_correct": "correct (%)", "hamming_error": "wrong bits a pattern"}
_POINTS = 50
_RUNS_SHOWN = 5


def _panels(title: str, columns: int, rows: int = 1) -> tuple[Figure, list[Axes]]:
    figure = new_figure(11 if columns > 1 else 8, 1 + 3.4 * rows)
    figure.suptitle(title)
    return figure, list(figure.subplots(rows, columns, squeeze=False).flat)


def _smoothed(runs: Runs, key: str, points: int = _POINTS) -> tuple[Array, Array]:
    """Return the middles of a few equal spans of training, and each run's mean in each."""
    patterns, values = runs.curves(key)
    spans = np.array_split(np.arange(patterns.size), min(points, patterns.size))
    middles = patterns - np.diff(patterns, prepend=0) / 2
    means = [values[:, span].mean(axis=1) for span in spans]
    return np.array([middles[span].mean() for span in spans]), np.transpose(means)


def _mean_curves(axes: Axes, by_rule: Sequence[Runs], key: str) -> None:
    for runs in by_rule:
        patterns, values = _smoothed(runs, key)
        centre, low, high = np.transpose([mean(column) for column in values.T])
        rule = runs.experiment.rule
        axes.plot(patterns, centre, _COLOURS[rule], label=rule)
        axes.fill_between(patterns, low, high, color=_COLOURS[rule], alpha=0.2, lw=0)
    axes.set(xlabel="patterns", ylabel=_LABELS[key])
    axes.set_ylim(0, 102 if key == "percent_correct" else None)


def _with_bars(
    axes: Axes, xs: Sequence[float], estimates: Sequence[Estimate], **style: Any
) -> None:
    centre, low, high = np.transpose(estimates)
    axes.errorbar(xs, centre, [centre - low, high - centre], fmt="o-", capsize=3, **style)


def four_bits(chip: Runs, software: Runs) -> Figure:
    title = "4-4-4 replication, mean-field (after Alspector et al., figure 5)"
    figure, panels = _panels(title, 2, 2)
    cells = [(key, runs) for key in _LABELS for runs in (chip, software)]
    for axes, (key, runs) in zip(panels, cells, strict=True):
        patterns, values = _smoothed(runs, key, 30)
        axes.plot(patterns, values[:_RUNS_SHOWN].T, lw=1)
        axes.plot(patterns, values.mean(axis=0), "k--", lw=2, label=f"mean of {len(values)} runs")
        where = "On the chip" if runs is chip else "In software"
        axes.set(title=f"{where}: the first {_RUNS_SHOWN} runs", xlabel="patterns")
        axes.set(ylabel=_LABELS[key], ylim=(0, 103) if key == "percent_correct" else (-0.07, 2.2))
        axes.legend(loc="lower right" if key == "percent_correct" else "upper right")
    return figure


def six_bits(*by_rule: Runs) -> Figure:
    figure, (correct, wrong) = _panels(
        f"6-6-6 replication: mean of {len(by_rule[0].results)} runs, with its 95% interval "
        "(after Alspector et al., figure 6a)",
        2,
    )
    _mean_curves(correct, by_rule, "percent_correct")
    _mean_curves(wrong, by_rule, "hamming_error")
    for rule, percent in chip_claims.SATURATION_PERCENT.items():
        correct.axhline(percent, color=_COLOURS[rule], ls=":", label=f"{rule}, published")
    wrong.axhline(1, color="k", ls=":", label="published: ends below this")
    correct.legend()
    wrong.legend()
    return figure


def parity(*by_rule: Runs) -> Figure:
    figure, (axes,) = _panels(
        f"6-12-1 parity: mean of {len(by_rule[0].results)} runs, with its 95% interval\n"
        "(after Alspector et al., figure 6b)",
        1,
    )
    _mean_curves(axes, by_rule, "percent_correct")
    axes.axhline(chip_claims.chance_percent(by_rule[0]), color="k", ls=":", label="chance")
    axes.set_ylim(40, 100)
    axes.legend(loc="upper left")
    return figure


def scaling(*all_runs: Runs) -> Figure:
    kind = str(all_runs[0].experiment.task).partition(":")[0]
    figure, (needed, final) = _panels(
        f"Scaling of {kind}, with 95% intervals (after Alspector et al., figure 7)", 2
    )
    for rule in chip_experiments.RULES:
        sizes = [runs for runs in all_runs if runs.experiment.rule == rule]
        bits = [runs.experiment.layers[0] for runs in sizes]
        counts = [geometric_mean(chip_claims.patterns_to_saturate(runs)) for runs in sizes]
        scores = [mean(runs["percent_correct"]) for runs in sizes]
        for axes, estimates in ((needed, counts), (final, scores)):
            _with_bars(axes, bits, estimates, color=_COLOURS[rule], label=rule)
            axes.set(xlabel="inputs", xticks=bits)
    needed.set(yscale="log", ylabel="patterns to saturation (geometric mean)")
    needed.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    needed.yaxis.set_major_formatter("{x:,.0f}")
    final.set(ylabel="correct after training (%)", ylim=(0, 105))
    needed.legend()
    return figure


def shortest_anneal(*all_runs: Runs) -> Figure:
    figure, (axes,) = _panels("Replication against the anneal's length, with 95% intervals", 1)
    anneals_us = chip_experiments.ANNEALS_US
    for name, ladder in chip_claims.by_size(all_runs).items():
        _with_bars(axes, anneals_us, [mean(runs["percent_correct"]) for runs in ladder], label=name)
    axes.axhline(chip_claims.LEARNED_PERCENT, color="k", ls=":", label="taken as learning")
    axes.set(xlabel="mean-field anneal (us)", xticks=anneals_us)
    axes.set(ylabel="correct after training (%)", ylim=(0, 102))
    axes.legend(loc="lower right")
    return figure


def three_anneals(*by_rule: Runs) -> Figure:
    first = by_rule[0].experiment
    figure, (axes,) = _panels(
        f"The three anneals on {first.task}: mean of {first.runs} runs, with its 95% interval\n"
        f"({first.board}, {first.settings['anneal.duration']} an anneal)",
        1,
    )
    _mean_curves(axes, by_rule, "percent_correct")
    axes.legend(loc="lower right")
    return figure


def _error_curves(axes: Axes, twins: Sequence[Runs], run: int, rows: int) -> None:
    """Draw one run under each rule: the first broad and pale, as the second may lie on it."""
    for runs, (colour, width) in zip(twins, (("lightsteelblue", 5), ("C3", 1.2)), strict=True):
        curve = runs.results[run]["curve"]
        iterations = np.ceil(curve["patterns"] / rows)
        shown = np.unique(iterations)
        errors = [curve["mean_square_error"][iterations == each].mean() for each in shown]
        axes.plot(shown, errors, color=colour, lw=width, label=runs.experiment.rule)
    axes.set(xlabel=f"iterations of {rows} patterns", ylabel="mean square error", ylim=(0, None))
    axes.legend()


def _typical(runs: Runs) -> int:
    """Return the run that took the median number of patterns."""
    return int(np.argsort(runs["patterns"])[len(runs.results) // 2])


def _xor_errors(title: str) -> Callable[..., Figure]:
    def draw(exact: Runs, perturbed: Runs) -> Figure:
        figure = new_figure(11, 4.8)
        figure.suptitle(title)
        panels = figure.subplot_mosaic("ew;ew;eg")
        errors, weights, gaps = panels["e"], panels["w"], panels["g"]
        run = _typical(exact)
        _error_curves(errors, (exact, perturbed), run, boards_claims.XOR_ROWS)
        errors.set_title(f"The median run of {len(exact.results)}, from one start")
        wired = exact["weights"][run] != 0
        numbers = np.arange(1, wired.sum() + 1)
        for runs, offset, colour in ((exact, -0.2, "lightsteelblue"), (perturbed, 0.2, "C3")):
            weights.bar(numbers + offset, runs["weights"][run][wired], 0.4, color=colour)
        weights.set(title="Its final weights", ylabel="weight", xticks=[])
        gaps.bar(numbers, (perturbed["weights"] - exact["weights"])[run][wired], color="grey")
        gaps.set(xlabel="synapse", ylabel="difference", xticks=numbers, xlim=weights.get_xlim())
        return figure

    return draw


def beats(exact: Runs, perturbed: Runs) -> Figure:
    task = exact.experiment.task
    assert not isinstance(task, str)
    figure, (axes,) = _panels(
        f"21-10-5 on {literal(task.name)}\n(after Jabri and Flower, figure 5)", 1
    )
    _error_curves(axes, (exact, perturbed), 0, len(task.inputs))
    return figure


def noisy_boards(runs: Runs) -> Figure:
    figure, (axes,) = _panels(
        f"XOR on the noisy boards: the median run of {len(runs.results)}\n"
        "(after Jabri and Flower, figure 8)",
        1,
    )
    curve = runs.results[_typical(runs)]["curve"]
    axes.plot(curve["patterns"] / boards_claims.XOR_ROWS, curve["mean_square_error"], "C3", lw=1.2)
    target = boards_claims.TARGET_ERROR_V2
    axes.axhline(target, color="k", ls=":", label=f"published: {target} V$^2$")
    axes.set(xlabel="iterations of 4 patterns", ylabel="mean square error (V$^2$)", ylim=(0, None))
    axes.legend()
    return figure


# For a claim: the figure's name, and what draws it from the runs of the claim's experiments.
FIGURES: dict[str, tuple[str, Callable[..., Figure]]] = {
    "4-4-4-alike": ("4-4-4", four_bits),
    "6-6-6-order": ("6-6-6", six_bits),
    "6-12-1-parity": ("6-12-1", parity),
    "scaling-parity": ("scaling-parity", scaling),
    "scaling-replication": ("scaling-replication", scaling),
    "shortest-anneal": ("shortest-anneal", shortest_anneal),
    **{
        f"noise-gain-{n}": (f"noise-gain-{n}", three_anneals)
        for n in chip_experiments.THREE_ANNEALS
    },
    "table-1-weights": (
        "table-1",
        _xor_errors("XOR with table 1's values (after Jabri and Flower, figure 2)"),
    ),
    "table-2-weights": (
        "table-2",
        _xor_errors("Recurrent XOR with table 2's values (after Jabri and Flower, figure 4)"),
    ),
    "noisy-boards": ("noisy-boards", noisy_boards),
    "21-10-5": ("21-10-5", beats),
}
