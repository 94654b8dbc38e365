"""The three anneals, as ramps of gain and noise: in time for hardware, in sweeps for software."""

import math
from typing import NamedTuple

from chipsim.spec.settings import Settings


class Ramp(NamedTuple):
    """Gain and noise, each moving geometrically from its start to its end."""

    duration_ns: int
    start_gain: float
    end_gain: float
    start_noise: float
    end_noise: float


class Sweeps(NamedTuple):
    sweeps: int
    gain: float
    temperature: float


def in_time(kind: str, settings: Settings) -> list[Ramp]:
    final_gain = settings.real("anneal.final_gain")
    gain = final_gain if kind == "boltzmann" else settings.real("anneal.start_gain")
    noise = 0.0 if kind == "mean-field" else settings.real("anneal.noise")
    tick_ns, ticks = settings.whole("chip.tick"), settings.ticks("anneal.duration")
    hold_ticks = round(ticks * settings.real("anneal.hold"))
    final_noise = noise / settings.real("anneal.noise_fall")
    return [
        Ramp(hold_ticks * tick_ns, gain, gain, noise, noise),
        Ramp((ticks - hold_ticks) * tick_ns, gain, final_gain, noise, final_noise),
        Ramp(0, final_gain, final_gain, 0, 0),
    ]


def in_sweeps(kind: str, settings: Settings) -> list[Sweeps]:
    """Return the simulator's schedule, for weights that are whole numbers of steps."""
    count = settings.whole(
        "software.mean_field_sweeps" if kind == "mean-field" else "software.noisy_sweeps"
    )
    temperature = settings.real("software.temperature") / settings.weight_step
    schedule = []
    for _ in range(settings.whole("software.steps")):
        # The mean of equation 1's neuron is tanh(net / 2T).
        gain = math.inf if kind == "boltzmann" else 1 / (2 * temperature)
        schedule.append(Sweeps(count, gain, 0.0 if kind == "mean-field" else temperature))
        temperature = max(temperature / settings.real("software.cooling"), 1e-30)
    return schedule
