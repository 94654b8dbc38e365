"""A training run's result, in words."""

import statistics
from collections.abc import Sequence

from chipsim import units
from chipsim.cli.output import labelled
from chipsim.cli.placement import of_chips
from chipsim.sim.result import Result
from chipsim.trace.signals import STEP_NAMES


def _time(seconds: float) -> str:
    return units.show(seconds, "s")


def _square_error(result: Result, error: float) -> str:
    return f"{error:.3g}{' V^2' if result.is_in_volts else ''}"


def of_run(result: Result) -> str:
    verdict = "converged" if result.converged else "not converged"
    rows = [
        ("patterns", f"{result.patterns:,}, stopped by {result.stopped_by}"),
        ("correct", f"{result.percent_correct:.1f}%, {verdict} (criterion: {result.criterion})"),
    ]
    if result.test_percent_correct is not None:
        rows.append(("test correct", f"{result.test_percent_correct:.1f}%"))
    rows.append(("Hamming error", f"{result.hamming_error:.3g} wrong bits a pattern"))
    rows.append(("mean square error", _square_error(result, result.mean_square_error)))
    rows.append(("weights at limit", f"{result.weights_at_limit:,} of {result.synapses:,}"))
    if result.chips and len(result.chips) > 1:
        rows.append(("chips", of_chips(result.chips)))
    if result.faults:
        rows.append(("faults", ", ".join(result.faults)))
    if result.hardware_seconds and result.hardware_seconds_by_step:
        rows.append(("hardware time", _time(result.hardware_seconds)))
        for step, seconds in result.hardware_seconds_by_step.items():
            share = seconds / result.hardware_seconds
            rows.append((f"  {STEP_NAMES.get(step, step)}", f"{_time(seconds):<9} {share:6.1%}"))
    for score in result.retention:
        test = score["test_percent_correct"]
        text = f"{score['percent_correct']:.1f}% correct" + (
            "" if test is None else f", {test:.1f}% on the test file"
        )
        error = _square_error(result, score["mean_square_error"])
        rows.append(
            (
                f"after {units.show_ns(round(score['idle_seconds'] * 1e9))} idle",
                f"{text}, mean square error {error}",
            )
        )
    rows.append(("wall time", _time(result.wall_seconds)))
    if trace := result.trace:
        window = "patterns {}:{}, ".format(*trace["patterns"]) if trace["patterns"] else ""
        rows.append(
            (
                "trace",
                f"{trace['path']}: {window}"
                f"{_time(trace['start_seconds'])} to {_time(trace['end_seconds'])}, "
                f"{trace['signals']:,} signals, {trace['changes']:,} changes",
            )
        )
        if trace["layout"]:
            kept = " (it has been edited, so it was kept; delete it to get a new one)"
            rows.append(("layout", trace["layout"] + kept * trace["layout_kept"]))
    rows += [("warning", warning) for warning in result.warnings]
    return labelled(result.heading, rows)


def of_runs(scores: Sequence[tuple[bool, float, float | None]]) -> str:
    converged, correct, test_correct = zip(*scores, strict=True)
    text = f"{sum(converged)} of {len(scores)} runs converged; "
    text += f"mean {statistics.mean(correct):.1f}% correct"
    if test_correct[0] is not None:
        text += f", {statistics.mean(test_correct):.1f}% on the test file"
    return text
