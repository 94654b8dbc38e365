"""The three anneals, as ramps of gain and noise: in time for hardware, in sweeps for software."""

import itertools
import math
from typing import NamedTuple

import numpy as np

from chipsim.control.program import SETTLE
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.schedule import Point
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


def _through(points: list[Point], kind: str) -> list[Ramp]:
    if kind == "mean-field" and any(point.noise for point in points):
        raise SpecError("anneal.schedule has noise, but mean-field has none; use noise-gain")
    if kind == "boltzmann" and len({point.gain for point in points}) > 1:
        raise SpecError("anneal.schedule moves the gain, but boltzmann holds it; use noise-gain")
    ramps = [
        Ramp(end.time_ns - start.time_ns, start.gain, end.gain, start.noise, end.noise)
        for start, end in itertools.pairwise(points)
        if end.time_ns > start.time_ns
    ]
    return [*ramps, Ramp(0, points[-1].gain, points[-1].gain, 0, 0)]


def in_time(kind: str, settings: Settings) -> list[Ramp]:
    if kind == SETTLE:
        gain = settings.real("rule.gain")
        return [Ramp(settings.whole("rule.settle_time"), gain, gain, 0, 0)]
    if settings.schedule:
        return _through(settings.schedule, kind)
    final_gain = settings.real("anneal.final_gain")
    gain = final_gain if kind == "boltzmann" else settings.real("anneal.start_gain")
    noise = 0.0 if kind == "mean-field" else settings.real("anneal.noise")
    tick_ns, ticks = settings.tick_ns, settings.ticks("anneal.duration")
    hold_ticks = round(ticks * settings.real("anneal.hold"))
    final_noise = noise / settings.real("anneal.noise_fall")
    return [
        Ramp(hold_ticks * tick_ns, gain, gain, noise, noise),
        Ramp((ticks - hold_ticks) * tick_ns, gain, final_gain, noise, final_noise),
        Ramp(0, final_gain, final_gain, 0, 0),
    ]


def sampled(ramps: list[Ramp], count: int) -> tuple[Array, Array]:
    """Return the gain and the noise at the starts of `count` equal parts of an anneal."""
    lasting = [ramp for ramp in ramps if ramp.duration_ns]
    ends_ns = np.cumsum([ramp.duration_ns for ramp in lasting])
    times_ns = np.arange(count) * ends_ns[-1] / count
    within = np.searchsorted(ends_ns, times_ns, side="right")
    duration_ns, start_gain, end_gain, start_noise, end_noise = np.array(lasting)[within].T
    left = (ends_ns[within] - times_ns) / duration_ns
    return start_gain**left * end_gain ** (1 - left), start_noise**left * end_noise ** (1 - left)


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
