"""Measuring a trained machine. It is done on a copy, so that the machine itself is undisturbed."""

from typing import Any

import numpy as np

from chipsim import units
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.controller import MOST_SCORED
from chipsim.sim import fault_check
from chipsim.sim.machine import Machine
from chipsim.spec.chips import chip_name
from chipsim.spec.lesson import Lesson
from chipsim.spec.task import Task
from chipsim.version import VERSION

_SMALLEST_SAMPLE = 4096  # its share correct is good to 0.8 points, at one standard error


def subject(machine: Machine, lesson: Lesson) -> dict[str, Any]:
    """Return the keys that say what was trained, and on what."""
    network = lesson.network
    return {
        "task": lesson.task.name,
        "board": machine.settings.board.name,
        "rule": lesson.rule_name,
        "layers": list(network.layers),
        "connect": network.connect,
        "links": network.written if network.listed else None,
    }


def _most_training_rows(patterns: int) -> int:
    """Return how much of the training table is scored: too little to outlast the training.

    A run of no patterns is there for its score.
    """
    return min(max(patterns // 2, _SMALLEST_SAMPLE), MOST_SCORED) if patterns else MOST_SCORED


def scores(twin: Machine, test: Task | None) -> dict[str, Any]:
    assert twin.controller
    score = twin.score(twin.controller.lesson.task, _most_training_rows(twin.patterns))
    return {
        "converged": twin.controller.rule.is_learned(score),
        "percent_correct": score.percent_correct,
        "test_percent_correct": twin.score(test).percent_correct if test else None,
        "hamming_error": score.hamming_error,
        "mean_square_error": score.mean_square_error,
    }


def without_effect(machine: Machine) -> list[str]:
    """Return a warning for each timed change and fault that cannot have touched the run."""
    warnings = [
        f"{change.name} was to change at {units.show_ns(change.at_ns or 0)}, after the run's end"
        for change in machine.settings.changes
    ]
    for fault in machine.description.faults:
        if warning := fault_check.lateness(fault, machine.now_ns, "run"):
            warnings.append(warning)
        elif not fault_check.is_used(fault, machine.driver):
            warnings.append(f"the fault {fault} is on a part that the network does not use")
    return warnings


def measure(machine: Machine, test: Task | None) -> dict[str, Any]:
    """Return the fields of a Result that describe the machine and what it has learned."""
    twin = machine.paused_copy()
    assert twin.controller
    rule, lesson, driver = twin.controller.rule, twin.controller.lesson, twin.driver
    network, ledger = lesson.network, machine.driver.ledger
    weights = twin.hardware.true_weights() if twin.hardware else None
    if weights is None:
        weights = twin.run(driver.network_weights())
    tasks = [lesson.task, *([test] if test else [])]
    saturated = [driver.count_saturated(task) for task in tasks]
    warnings = list(dict.fromkeys(note for task in tasks for note in task.notes))
    samples = _most_training_rows(twin.patterns), MOST_SCORED
    for task, count, most in zip(tasks, saturated, samples, strict=False):
        if count:
            warnings.append(
                f"{count:,} of {task.inputs.size:,} input values in {task.name} are beyond the "
                "input range, and saturate"
            )
        if len(task.inputs) > most:
            warnings.append(f"{task.name} is scored on a sample of {most:,} rows")
    directions, links, held = 1, network.links, weights
    if network.two_way:  # a cut direction holds its synapse's weight all the same
        directions, links, held = 2, links | links.T, np.where(links, weights, weights.T)
    synapses = int(np.count_nonzero(links)) // directions
    at_limit, scored = driver.count_at_limit(held) // directions, scores(twin, test)
    if not network.two_way and not scored["converged"] and 2 * at_limit > synapses:
        warnings.append(
            f"the run diverged: {at_limit} of {synapses} weights are at their limit; "
            "lower rule.learning_rate"
        )
    return {
        **subject(machine, lesson),
        "seed": machine.description.seed,
        "die": machine.description.die,
        "patterns": rule.patterns,
        "criterion": rule.criterion,
        **scored,
        "hardware_seconds": units.seconds(ledger.total_ns) if machine.hardware else None,
        "hardware_seconds_by_step": ledger.seconds() if machine.hardware else None,
        "synapses": synapses,
        "weights_at_limit": at_limit,
        "saturated_inputs": sum(saturated),
        "labels": list(lesson.task.labels) if lesson.task.labels else None,
        "warnings": warnings,
        "weights": weights.tolist(),
        "placement": driver.placement.tolist(),
        "chips": [chip_name(*chip) for chip in driver.layout.chips]
        if isinstance(driver, ChipDriver)
        else None,
        "faults": list(map(str, machine.description.faults)),
        "version": VERSION,
        "without": sorted(machine.settings.without),
        "settings": machine.settings.as_options(lesson.rule, network.behaves_as),
        "curve": rule.answers.curve(),
    }
