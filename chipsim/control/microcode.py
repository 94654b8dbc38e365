"""Turns steps into the words of the data generator's PROGRAM register."""

import math
from collections import Counter
from typing import NamedTuple

from chipsim.bus.registers import PROGRAM
from chipsim.control import schedules
from chipsim.control.program import Program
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


def assemble(program: Program, settings: Settings, fan_in: int, other_chips: int) -> Microcode:
    """The gain's range suits the network's fan-in, and step 6 the most heavily loaded node."""
    gain_range = min((TILE_NEURONS - 1) / fan_in, 1) ** settings.real("chip.gain_range_exponent")
    durations_ns = {step: settings.whole(name) for step, name in _DURATIONS.items()}
    if other_chips and settings.board.is_cascade:
        slowed_ns = durations_ns[6] * node_slowdown(settings, other_chips) + settings.whole(
            "wiring.delay"
        )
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
        for ramp in schedules.in_time(step.anneal, settings) if step.anneal else ():
            controls = (
                *(gain * gain_range for gain in ramp[1:3]),
                *(noise / gain_range for noise in ramp[3:]),
            )
            fields.append(dict(zip(_RAMP_FIELDS, (RAMP, ramp.duration_ns, *controls), strict=True)))
        words += [PROGRAM.word.pack(step=step.number, **word) for word in fields]
        ns_by_step[str(step.number)] += sum(int(word["duration_ns"]) for word in fields)
    return Microcode(b"".join(words), dict(ns_by_step), ns_by_step.total())
