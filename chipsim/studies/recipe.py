"""An anneal's gains, noise and length, from the statistics of the weights on the chips."""

import functools
import math
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.spec.layout import node_slowdown
from chipsim.spec.setting import Value
from chipsim.spec.settings import Settings
from chipsim.spec.toml_file import read_toml

_REFERENCE_SPINS = 100


@functools.cache
def constants() -> dict[str, float]:
    sections = read_toml(Path(__file__).with_name("recipe.toml"))
    return {
        f"{section}.{name}": entry["value"]
        for section, entries in sections.items()
        for name, entry in entries.items()
    }


class _Statistics(NamedTuple):
    """In weight units. A spin's field is its rms input among random states."""

    rms_field: float
    median_field: float
    growth: float  # the largest eigenvalue: that of the mode that first leaves zero
    feedback: float  # minus the smallest eigenvalue, as a multiple of `growth`
    degree: float


def _statistics(weights: Array) -> _Statistics:
    rows = weights[:-1][weights[:-1].any(axis=1)]
    if not rows.size:
        return _Statistics(1, 1, 1, 0, 1)
    lowest, highest = np.linalg.eigvalsh(weights[:-1, :-1])[[0, -1]]
    squares = np.sum(rows**2, axis=1)
    # Where weights share a sign, much of a field only keeps the two sides equal, and is soon gone.
    squares *= 1 - lowest**2 / squares.sum()
    rms_field = math.sqrt(squares.mean())
    growth = max(highest, rms_field)
    degree = np.count_nonzero(rows) / len(rows)
    return _Statistics(rms_field, math.sqrt(np.median(squares)), growth, -lowest / growth, degree)


def _for_degree(name: str, degree: float) -> float:
    recipe = constants()
    sparseness = min(recipe["sparse.degree"] / degree, 1)
    return float(
        recipe[f"dense.{name}"] ** (1 - sparseness) * recipe[f"sparse.{name}"] ** sparseness
    )


def settings_for(weights: Array, settings: Settings, other_chips: int) -> dict[str, Value]:
    """Return the settings that suit weights given in steps, whose last neuron is the bias."""
    recipe, problem = constants(), _statistics(weights * settings.weight_step)
    fitted = functools.partial(_for_degree, degree=problem.degree)
    slowdown = node_slowdown(settings, other_chips)
    delay_ns = settings.whole("wiring.delay") if settings.board.is_cascade and other_chips else 0
    settling_ns = _stable_settling_ns(settings, delay_ns * problem.feedback / slowdown)
    lag_ns = settling_ns * slowdown
    size = (len(weights) - 1) / _REFERENCE_SPINS
    lags = max(
        fitted("length") * size ** recipe["anneal.size_exponent"], recipe["anneal.least_length"]
    )
    unit_a = settings.real("chip.unit_current")
    # What a small state gives back through one weight unit, at a gain of 1.
    slope = unit_a / settings.real("neuron.reference_current")
    slope *= settings.real("neuron.supply") / settings.real("synapse.linear_range")
    samples = lag_ns / settings.whole("noise.clock")  # of noise, that a node averages
    controls = {
        "anneal.hold": recipe["anneal.forgetting"] / lags,
        "anneal.start_gain": fitted("start_gain") / (slope * problem.growth),
        "anneal.final_gain": fitted("final_gain") / (slope * problem.median_field),
        "anneal.noise": fitted("noise") * unit_a * problem.rms_field * math.sqrt(samples),
        "anneal.noise_fall": fitted("noise_fall"),
    }
    return {
        "chip.tick": _stable_tick_ns(settings.tick_ns, lag_ns, problem.feedback),
        "chip.settling_time": settling_ns,
        "anneal.duration": math.ceil(lags * lag_ns / settings.tick_ns) * settings.tick_ns,
        # Three digits can be typed back, and hide the last bits of the eigenvalues.
        **{name: float(f"{value:.3g}") for name, value in controls.items()},
    }


def _stable_settling_ns(settings: Settings, loop_delay_ns: float) -> int:
    """Return a node's time constant, lengthened if late feedback from other chips would ring."""
    recipe, own_ns = constants(), settings.whole("chip.settling_time")
    rings = loop_delay_ns > recipe["stability.ringing_delay"] * own_ns
    if rings and "chip.settling_time" not in settings.given:
        return round(loop_delay_ns / recipe["stability.safe_delay"])
    return own_ns


def _stable_tick_ns(tick_ns: int, lag_ns: float, feedback: float) -> int:
    """Return the tick, divided until the strongest negative feedback no longer overshoots.

    All nodes move at once, so a mode that feeds back -k of itself rings once a tick takes a node
    about 2 / (1 + k) of its way. Real nodes move smoothly, and do not.
    """
    recipe = constants()
    longest_share = recipe["stability.tick"] / (1 + feedback)
    parts = range(1, int(recipe["stability.most_tick_parts"]) + 1)
    ticks_ns = [tick_ns // part for part in parts if tick_ns % part == 0]
    return next((ns for ns in ticks_ns if -math.expm1(-ns / lag_ns) <= longest_share), ticks_ns[-1])


def anneal_count(block_ticks: int) -> int:
    """Return how many anneals of this cost a run makes by default."""
    recipe = constants()
    affordable = recipe["run.block_ticks"] / block_ticks
    return int(np.clip(affordable, recipe["run.fewest_anneals"], recipe["run.anneals"]))
