"""The learning chip, or a cascade, as a netlist: a gain anneal of one row.

The parts come from the settings and the die, and the stimulus from the data generator's program.
"""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.control import program
from chipsim.control.chip_driver import ChipDriver
from chipsim.devices.chip_array import ChipArray
from chipsim.devices.chip_system import ChipSystem
from chipsim.interop.spice import text
from chipsim.interop.spice.text import Bench, number
from chipsim.kernels.chip_state import STATE_ONE
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import CLAMP, RAMP
from chipsim.kernels.lanes import WIDTH
from chipsim.sim.machine import Machine
from chipsim.spec.layout import node_slowdown
from chipsim.spec.settings import Settings

_PARTS = """
* One direction of a synapse: linear round mid-supply, and saturating beyond.
.subckt synapse node in params: weight=0 gain=1
B1 0 node I={weight*gain*step_current}*max(-1, min(1, (V(in)-{supply/2})*2/{linear_range}))
.ends

* A summing node. `wiring` is the other chips' capacitance on it, as a share of its own.
.subckt summing_node node params: offset=0 wiring=0 start=0
R1 node 0 {node_r}
C1 node 0 {settling_time/node_r*(1+wiring)} ic={start}
I1 0 node {offset}
.ends

.subckt neuron out node gain
B1 out 0 V={supply/2}*(1+tanh(V(gain)*V(node)/{node_r}/{reference_current}))
.ends

* The gain follows its control, which is in decades, at a limited rate.
.subckt gain_control gain control params: start=0
B1 0 decades I={1n/gain_slew_time}*max(-1, min(1, 200*(V(control)-V(decades))))
C1 decades 0 1n ic={start}
B2 gain 0 V=pow(10, V(decades))
.ends"""

_TRACK = """
* The way from a neuron to the synapse chips: a matched line. rel=3 stops a flood of breakpoints.
.subckt track far near params: start=0
T1 near 0 far 0 z0=50 td={wiring_delay} rel=3 ic={start},{start/50},{start},{-start/50}
R1 far 0 50
.ends"""


class _Synapse(NamedTuple):
    target: int
    source: int
    weight: int
    gain: float


def _system(machine: Machine) -> ChipSystem:
    assert isinstance(machine.hardware, ChipSystem)
    return machine.hardware


def _present(machine: Machine, row: int) -> Process[Any]:
    driver = machine.driver
    assert isinstance(driver, ChipDriver)
    anneal = "mean-field" if driver.lesson.network.two_way else program.SETTLE
    return driver.recall(program.recall(anneal), np.array([row]))


def _bits(masks: Array) -> Array:
    return np.asarray(masks[:, None] >> np.arange(WIDTH, dtype=np.uint32) & 1, np.bool_)


def _step_a(settings: Settings) -> float:
    return settings.real("chip.unit_current") * settings.weight_step


def _synapses(array: ChipArray, settings: Settings) -> Iterator[_Synapse]:
    """Yield each direction that can drive a current into its node."""
    for (target, source), block in array.block_of.items():
        stored, tile = array.synapses[block], array.tiles[target]
        count_a = tile["current_per_count"] * STATE_ONE * array.reference_a  # 0 at an open node
        gains = np.round(stored["gain"].astype(np.float64) * count_a / _step_a(settings), 6)
        acts = _bits(stored["conducts"] & stored["connected"]) & (gains > 0)
        for j, i in np.argwhere(acts).tolist():
            yield _Synapse(
                WIDTH * target + i, WIDTH * source + j, stored["weight"][j, i], gains[j, i]
            )


def _schedule(system: ChipSystem, tick_ns: int) -> tuple[list[tuple[float, float]], int, int]:
    """Return the gain control's corners, when the inputs change, and when the program ends."""
    core = system.array.core
    corners, clamp_ns, now_ns = [(0.0, math.log10(core["gain_target"]))], 0, 0
    for instruction in system.generator.program[core["first"] : core["end"]]:
        ticks = int(instruction["ticks"])
        if instruction["operation"] == CLAMP:
            clamp_ns = now_ns
        elif instruction["operation"] == RAMP and ticks:
            start = math.log10(instruction["gain"])
            end = start + ticks * math.log10(instruction["gain_ratio"])
            corners += text.steps(corners[-1][1], [(now_ns, start)])[1:]
            corners.append((now_ns + ticks * tick_ns, round(end, 9)))
        now_ns += ticks * tick_ns
    return corners, clamp_ns, now_ns


def _constants(settings: Settings) -> str:
    return text.parameters(
        supply=settings.real("neuron.supply"),
        linear_range=settings.real("synapse.linear_range"),
        step_current=_step_a(settings),
        reference_current=settings.real("neuron.reference_current"),
        settling_time=units.seconds(settings.whole("chip.settling_time")),
        gain_slew_time=units.seconds(settings.whole("chip.gain_slew_time")),
        node_r=text.NODE_OHM,
    )


def _volts(array: ChipArray, field: str, neuron: int) -> float:
    return array.supply_v / 2 * (1 + float(array.tiles[field].flat[neuron]))


def _neuron(
    n: int, array: ChipArray, presented: ChipArray, clamp_ns: int, settings: Settings
) -> list[str]:
    tile, lane = array.tiles[n // WIDTH], n % WIDTH
    wiring = node_slowdown(settings, array.layout.chips_on_nodes[n // WIDTH]) - 1
    node = (
        f"Xnode{n} node{n} summing_node offset={number(tile['offset'][lane] * array.reference_a)} "
        f"wiring={number(wiring)} "
        f"start={number(tile['node'][lane] * array.reference_a * text.NODE_OHM)}"
    )
    if tile["stuck"] >> lane & 1:
        return [node, f"Vstuck{n} out{n} 0 {number(_volts(array, 'stuck_level', n))}"]
    if tile["clamped"] >> lane & 1:
        before_v, after_v = (_volts(each, "clamp_level", n) for each in (array, presented))
        return [node, text.source(f"out{n}", text.steps(before_v, [(clamp_ns, after_v)]))]
    return [node, f"Xneuron{n} out{n} node{n} gain neuron"]


def bench(machine: Machine, row: int, row_before: int, header: list[str]) -> Bench:
    """This changes the machine: give it a copy."""
    machine.run(_present(machine, row_before))
    presented = machine.copy()  # only for the clamps' codes
    presented.run(_present(presented, row))
    settings, array, driver = machine.settings, _system(machine).array, machine.driver
    corners, clamp_ns, span_ns = _schedule(_system(machine), settings.tick_ns)
    synapses = sorted(_synapses(array, settings))
    # A fault or a weight written by hand can join a neuron that is not the network's.
    neurons = sorted({*driver.placement.tolist(), *(n for s in synapses for n in s[:2])})
    delay_ns = settings.whole("wiring.delay") if array.layout.is_cascade else 0
    late = {s for s in synapses if delay_ns and s.target // WIDTH != s.source // WIDTH}

    lines = [*header, "", _constants(settings), _PARTS]
    if late:
        lines += [_TRACK, text.parameters(wiring_delay=units.seconds(delay_ns))]
    lines += ["", "* The gain", text.source("control", corners)]
    lines.append(f"Xgain gain control gain_control start={number(math.log10(array.core['gain']))}")
    lines += ["", "* Neurons. A source stands for a clamp."]
    for n in neurons:
        lines += _neuron(n, array, _system(presented).array, clamp_ns, settings)
    for n in sorted({s.source for s in late}):
        lines.append(f"Xtrack{n} far{n} out{n} track start={number(_volts(array, 'state', n))}")
    lines += ["", "* Synapses. Xw2_0 is into neuron 2 from neuron 0."]
    lines += [
        f"Xw{s.target}_{s.source} node{s.target} {'far' if s in late else 'out'}{s.source} "
        f"synapse weight={s.weight} gain={number(s.gain)}"
        for s in synapses
    ]
    outputs = driver.placement[driver.lesson.network.outputs]
    # Longer steps would damp the growth by which the network leaves its balance.
    longest_step_ns = min(settings.whole("chip.settling_time"), span_ns / 50)
    longest_step_ns = min(longest_step_ns, delay_ns) if late else longest_step_ns
    lines += text.transient(span_ns, longest_step_ns, (f"out{n}" for n in outputs))
    forced = _bits(array.tiles["clamped"] | array.tiles["stuck"]).ravel()
    free = {f"chip{n // WIDTH}.neuron{n % WIDTH}": f"out{n}" for n in neurons if not forced[n]}
    return Bench(
        "\n".join(lines), machine, lambda m: _present(m, row), span_ns, span_ns, free, {}, []
    )
