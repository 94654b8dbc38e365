"""An anneal's gains, noise and length, from the statistics of the weights on the chips."""

import functools
import math
from pathlib import Path

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.spec.board import read_toml
from chipsim.spec.layout import node_slowdown
from chipsim.spec.setting import Value
from chipsim.spec.settings import Settings

_REFERENCE_SPINS = 100


@functools.cache
def constants() -> dict[str, float]:
    sections = read_toml(Path(__file__).with_name("recipe.toml"))
    return {
        f"{section}.{name}": entry["value"]
        for section, entries in sections.items()
        for name, entry in entries.items()
    }


def settings_for(
    weights: Array, rule: str, settings: Settings, other_chips: int
) -> dict[str, Value]:
    """Return the settings that suit whole-number weights, whose last neuron is the bias."""
    recipe, spins = constants(), len(weights) - 1
    units = weights[:-1] * settings.weight_step
    fields = np.linalg.norm(units, axis=1)  # the rms input of each spin, among random states
    fields = fields[fields > 0] if fields.any() else np.ones(1)
    rms_field = math.sqrt(np.mean(fields**2))
    lowest, highest = np.linalg.eigvalsh(units[:, :-1])[[0, -1]]
    unit_a = settings.real("chip.unit_current")
    # What a small state gives back through one weight unit, at a gain of 1.
    slope = unit_a / settings.real("neuron.reference_current")
    slope *= settings.real("neuron.supply") / settings.real("synapse.linear_range")
    lag_ns = settings.whole("chip.settling_time") * node_slowdown(settings, other_chips)

    critical_gain = 1 / (slope * max(highest, rms_field))
    field_gain = 1 / (slope * float(np.median(fields)))
    # A node averages the noise samples of one time constant.
    noise_a = unit_a * rms_field * math.sqrt(lag_ns / settings.whole("noise.clock"))
    final_gain, noise, fall = (
        ("boltzmann.gain", "boltzmann.noise", "boltzmann.fall")
        if rule == "boltzmann"
        else ("gain.final", "noise.start", "noise.fall")
    )
    lags = (
        recipe["anneal.time_constants"]
        * (spins / _REFERENCE_SPINS) ** recipe["anneal.size_exponent"]
    )
    lags = max(lags, recipe["anneal.least_time_constants"])
    controls = {
        "anneal.hold": recipe["anneal.forgetting"] / lags,
        "anneal.start_gain": recipe["gain.start"] * critical_gain,
        "anneal.final_gain": recipe[final_gain] * field_gain,
        "anneal.noise": recipe[noise] * noise_a,
        "anneal.noise_fall": recipe[fall],
    }
    return {
        "chip.tick": _stable_tick_ns(settings, lag_ns, -lowest * slope * critical_gain),
        "anneal.duration": math.ceil(lags * lag_ns / settings.tick_ns) * settings.tick_ns,
        # Three digits can be typed back, and hide the last bits of the eigenvalues.
        **{name: float(f"{value:.3g}") for name, value in controls.items()},
    }


def _stable_tick_ns(settings: Settings, lag_ns: float, feedback: float) -> int:
    """Return the tick, divided until the strongest negative feedback no longer overshoots.

    All nodes move at once, so a mode that feeds back -k of itself rings once a tick takes a node
    more than 2 / (1 + k) of its way. Real nodes move smoothly, and do not.
    """
    recipe, tick_ns = constants(), settings.tick_ns
    longest_share = recipe["anneal.step_margin"] * 2 / (1 + feedback)
    parts = range(1, int(recipe["anneal.most_tick_division"]) + 1)
    ticks_ns = [tick_ns // part for part in parts if tick_ns % part == 0]
    return next((ns for ns in ticks_ns if -math.expm1(-ns / lag_ns) <= longest_share), ticks_ns[-1])


def anneal_count(block_ticks: int) -> int:
    """Return how many anneals of this cost a run makes by default."""
    recipe = constants()
    affordable = recipe["run.block_ticks"] / block_ticks
    return int(np.clip(affordable, recipe["run.fewest_anneals"], recipe["run.anneals"]))
