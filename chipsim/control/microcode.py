"""Turns steps into the words of the data generator's PROGRAM register."""

import math
from collections import Counter
from typing import NamedTuple

from chipsim.bus.registers import PROGRAM
from chipsim.control import schedules
from chipsim.control.program import SETTLE, Program
from chipsim.kernels.instructions import RAMP
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.layout import node_slowdown
from chipsim.spec.settings import Settings

_DURATIONS = {
    1: "step.release",
    2: "step.present",
    4: "step.latch",
    5: "step.read",
    6: "step.teach",
    7: "step.latch",
    8: "step.adjust",
}
_RAMP_FIELDS = (
    "operation",
    "duration_ns",
    "start_gain",
    "end_gain",
    "start_noise_a",
    "end_noise_a",
)


class Microcode(NamedTuple):
    words: bytes
    ns_by_step: dict[str, int]
    duration_ns: int


def _ramps(kind: str, settings: Settings, fan_in: int) -> list[schedules.Ramp]:
    """Return an anneal's ramps, scaled for a fan-in past one chip's.

    More synapses sum to larger currents, so the anneal starts hotter. They also share the work
    and each learns a smaller weight, which the last of the noise would swamp.
    """
    if settings.schedule and kind != SETTLE:  # the user's own reaches the chips as written
        return schedules.in_time(kind, settings)
    growth = max(fan_in / (TILE_NEURONS - 1), 1)
    hotter = growth ** settings.real("chip.gain_range_exponent")
    colder = hotter ** settings.real("chip.noise_floor_exponent")
    return [
        schedules.Ramp(
            duration_ns,
            start_gain / hotter,
            end_gain / hotter,
            start_noise * hotter,
            end_noise / colder if end_noise < start_noise else end_noise * hotter,
        )
        for duration_ns, start_gain, end_gain, start_noise, end_noise in schedules.in_time(
            kind, settings
        )
    ]


def assemble(program: Program, settings: Settings, fan_in: int, other_chips: int) -> Microcode:
    """The anneals suit the network's fan-in, and step 6 the most heavily loaded node."""
    durations_ns = {step: settings.whole(name) for step, name in _DURATIONS.items()}
    if other_chips and settings.board.is_cascade:
        slowed_ns = durations_ns[6] * node_slowdown(settings, other_chips)
        slowed_ns += settings.whole("wiring.delay")
        durations_ns[6] = math.ceil(round(slowed_ns) / settings.tick_ns) * settings.tick_ns
    words, ns_by_step = [], Counter[str]()
    for step in program:
        fields: list[dict[str, float]] = []
        if step.operation != RAMP:
            # Where an anneal follows, it is the anneal that gives the network time to settle.
            duration_ns = 0 if step.anneal else durations_ns[step.number]
            fields.append(
                {"operation": step.operation, "operand": step.operand, "duration_ns": duration_ns}
            )
        for ramp in _ramps(step.anneal, settings, fan_in) if step.anneal else ():
            fields.append(dict(zip(_RAMP_FIELDS, (RAMP, *ramp), strict=True)))
        words += [PROGRAM.word.pack(step=step.number, **word) for word in fields]
        ns_by_step[str(step.number)] += sum(int(word["duration_ns"]) for word in fields)
    return Microcode(b"".join(words), dict(ns_by_step), ns_by_step.total())
