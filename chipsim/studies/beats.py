"""Data for the 21-10-5 experiment: the user's files, or else synthetic heartbeats."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.task import Task, TaskSource, load_task

LAYERS = INPUTS, _, CLASSES = 21, 10, 5
_TRAINING_ROWS, _TEST_ROWS = 120, 2600  # as in the paper

# A beat is three bell-shaped waves, each a height, a place and a width, across -1 to +1. The
# shapes are invented, and overlap enough that no classifier gets them all right.
_SHAPES = {
    "narrow": [(-0.1, -0.3, 0.1), (1.0, 0.0, 0.12), (0.2, 0.6, 0.2)],
    "wide": [(-0.1, -0.4, 0.1), (0.9, 0.0, 0.28), (-0.2, 0.65, 0.2)],
    "notched": [(0.6, -0.2, 0.12), (0.7, 0.15, 0.12), (0.1, 0.6, 0.2)],
    "biphasic": [(0.0, -0.3, 0.1), (0.9, -0.05, 0.14), (-0.5, 0.25, 0.15)],
    "inverted": [(0.2, -0.3, 0.1), (-0.8, 0.0, 0.2), (0.3, 0.6, 0.2)],
}
_HEIGHT_SPREAD, _PLACE_SPREAD, _NOISE = 0.25, 0.06, 0.12


class Beats(NamedTuple):
    train: Task
    test: Task


def _generate(random: np.random.Generator, rows: int) -> tuple[Array, Array]:
    classes = np.arange(rows) % CLASSES
    heights, places, widths = np.array(list(_SHAPES.values()))[classes].T[..., None]
    heights = heights * random.normal(1, _HEIGHT_SPREAD, heights.shape)
    places = places + random.normal(0, _PLACE_SPREAD, (rows, 1))
    waves = heights * np.exp(-0.5 * ((np.linspace(-1, 1, INPUTS) - places) / widths) ** 2)
    return random.normal(waves.sum(axis=0), _NOISE), np.array(list(_SHAPES))[classes]


def load_beats(
    seed: int,
    train: TaskSource | None = None,
    test: TaskSource | None = None,
    target: str | Sequence[str] | None = None,
) -> Beats:
    synthetic = train is None and test is None and not target
    if synthetic:
        random = np.random.default_rng(seed)
        train, test = _generate(random, _TRAINING_ROWS), _generate(random, _TEST_ROWS)
    if train is None or test is None:
        raise SpecError("21-10-5 needs both --train and --test; leave all out for synthetic beats")
    task = load_task(train, target)
    if task.widths != (INPUTS, CLASSES):
        raise SpecError(
            f"{task.name} has {task.widths[0]} inputs and {task.widths[1]} outputs, but 21-10-5 "
            f"needs {INPUTS} and {CLASSES}; give a table of that shape, with text for its labels"
        )
    if synthetic:
        task = replace(task, name="synthetic beats")
    return Beats(task, load_task(test, scaling=task.scaling))
