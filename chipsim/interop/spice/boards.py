"""The synapse and neuron boards as a netlist: one row settles, and every capacitor is refreshed.

The parts come from the settings and the die, and the stimulus from the PC's accesses.
"""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.devices.boards_circuit import BoardsCircuit
from chipsim.devices.boards_system import BoardsSystem
from chipsim.errors import SpecError
from chipsim.interop.spice import text, writes
from chipsim.interop.spice.text import EDGE_NS, Bench, number
from chipsim.interop.spice.writes import Acquisition
from chipsim.kernels.boards_port import STROBE
from chipsim.kernels.boards_state import CAPACITOR
from chipsim.sim.machine import Machine
from chipsim.spec.settings import Settings

_LONGEST_WAIT_NS = units.NS_PER_SECOND  # SPICE cannot place a nanosecond edge much later
_STROBE_NS = 10 * EDGE_NS
_SHORTEST_ACQUISITION_NS = 100 * EDGE_NS

_PARTS = """
* A capacitor behind the multiplexer. It leaks toward 0 V. While it is selected it takes the
* multiplexer's charge, for which a volt at `kick` stands for an ampere.
.subckt sample_hold held dac kick select params: leakage=0 start=0
S1 dac switched select 0 multiplexer
R1 switched held {hold_r}
C1 held 0 {hold_c} ic={start}
B1 held 0 I={leakage}*tanh(V(held)/1m)-V(select)*V(kick)
.ends
.model multiplexer sw vt=0.5 ron=1m roff=1e18

.subckt synapse sum weight in params: gain=1
B1 0 sum I={gain/range/node_r}*V(weight)*V(in)
.ends

* `offset` is the neuron's own and its multipliers'. B2 limits the slew.
.subckt neuron out sum port gain params: offset=0 start=0
R1 sum 0 {node_r}
B1 aim 0 V={range}*tanh(V(gain)*(V(sum)+V(port)+{offset}))
B2 drive 0 V=V(out)+max({-slew*settling_time}, min({slew*settling_time}, V(aim)-V(out)))
R2 drive out {node_r}
C1 out 0 {settling_time/node_r} ic={start}
.ends"""

_COPY = """
* An Elman copy: a sample-and-hold with no errors.
.subckt elman_copy held in strobe params: start=0
B1 0 held I=V(strobe)*(V(in)-V(held))
C1 held 0 1n ic={start}
.ends"""


def _circuit(machine: Machine) -> BoardsCircuit:
    assert isinstance(machine.hardware, BoardsSystem)
    machine.hardware.circuit.run_to(machine.now_ns)
    return machine.hardware.circuit


def _hold_nodes(circuit: BoardsCircuit) -> list[str]:
    harness = circuit.harness
    weights = [f"w{i}_{j}" for i, j in zip(harness.targets, harness.sources, strict=True)]
    return [*weights, *(f"port{n}" for n in range(harness.network.size)), "control"]


def _constants(circuit: BoardsCircuit, settings: Settings) -> str:
    is_slow = circuit.harness.network.connect == "continuous"
    lag_ns = settings.whole("neuron.continuous_time" if is_slow else "neuron.settling_time")
    return text.parameters(
        range=settings.real("signal.range"),
        hold_c=settings.real("capacitor.capacitance"),
        hold_r=settings.real("capacitor.resistance"),
        settling_time=units.seconds(lag_ns),
        slew=settings.real("neuron.slew"),
        base_gain=settings.real("neuron.gain"),
        volts_a_decade=settings.real("neuron.gain_control"),
        node_r=text.NODE_OHM,
    )


def _converter(acquisitions: list[Acquisition], settings: Settings) -> list[str]:
    """Return the D/A, and the multiplexer's charge: a glitch on closing and a step on opening."""
    length_ns = settings.whole("capacitor.acquisition_time")
    kicks: list[tuple[float, float]] = []
    for start_ns, _, _, glitch_v in acquisitions:
        for at_ns, charge_c in (
            (start_ns + EDGE_NS, glitch_v * settings.real("capacitor.capacitance")),
            (start_ns + length_ns - 2 * EDGE_NS, settings.real("capacitor.injected_charge")),
        ):
            if charge_c:
                kicks += [(at_ns, charge_c / units.seconds(EDGE_NS)), (at_ns + EDGE_NS, 0)]
    levels = [(each.start_ns - EDGE_NS, each.volts) for each in acquisitions]
    return [text.source("dac", text.steps(0, levels)), text.source("kick", text.steps(0, kicks))]


def _holds(
    circuit: BoardsCircuit, acquisitions: list[Acquisition], settings: Settings
) -> Iterator[str]:
    length_ns, selected_ns = settings.whole("capacitor.acquisition_time"), defaultdict(list)
    for each in acquisitions:
        selected_ns[each.hold].append((each.start_ns, each.start_ns + length_ns))
    starts_v = circuit.read(CAPACITOR, np.arange(circuit.holds.size))
    droops_v_per_s = circuit.holds["droop_v_per_ns"] * units.NS_PER_SECOND
    leakages_a = droops_v_per_s * settings.real("capacitor.capacitance")
    for k, node in enumerate(_hold_nodes(circuit)):
        if not math.isnan(circuit.holds["stuck_v"][k]):
            yield f"Vstuck_{node} {node} 0 {number(starts_v[k])}"
            continue
        select = f"select_{node}" if k in selected_ns else "0"
        yield (
            f"Xhold_{node} {node} dac kick {select} sample_hold "
            f"leakage={number(leakages_a[k])} start={number(starts_v[k])}"
        )
        if k in selected_ns:
            yield text.source(select, text.pulses(selected_ns[k]))


def _is_free(circuit: BoardsCircuit, n: int) -> bool:
    return math.isnan(circuit.neurons["stuck_v"][n]) and not circuit.neurons["clamped"][n]


def _neuron(circuit: BoardsCircuit, n: int) -> str:
    neuron = circuit.neurons[n]
    if _is_free(circuit, n):
        return (
            f"Xneuron{n} out{n} sum{n} port{n} gain neuron "
            f"offset={number(neuron['offset_v'])} start={number(neuron['out_v'])}"
        )
    if math.isnan(neuron["stuck_v"]):
        return f"Eclamp{n} out{n} 0 port{n} 0 1"
    return f"Vstuck{n} out{n} 0 {number(neuron['stuck_v'])}"


def _synapses(circuit: BoardsCircuit, range_v: float) -> Iterator[str]:
    harness = circuit.harness
    for k in harness.hold_of_link:
        i, j, gain = harness.targets[k], harness.sources[k], circuit.holds["gain_per_v"][k]
        read = f"out{j}" if harness.feeds[k] == j else f"copy{j}"
        if _is_free(circuit, i):
            yield f"Xw{i}_{j} sum{i} w{i}_{j} {read} synapse gain={number(gain * range_v)}"


def _copies(circuit: BoardsCircuit, strobes_ns: list[int]) -> Iterator[str]:
    harness = circuit.harness
    yield text.source("strobe", text.pulses((at, at + _STROBE_NS) for at in strobes_ns))
    for n in np.unique(harness.sources[harness.feeds != harness.sources]):
        start_v = circuit.neurons["out_v"][harness.network.size + n]
        yield f"Xcopy{n} copy{n} out{n} strobe elman_copy start={number(start_v)}"


def bench(machine: Machine, row: int, row_before: int, header: list[str]) -> Bench:
    """This changes the machine: give it a copy."""
    settings, period_ns = machine.settings, machine.settings.whole("refresh.period")
    if (acquisition_ns := settings.whole("capacitor.acquisition_time")) < _SHORTEST_ACQUISITION_NS:
        raise SpecError(
            f"capacitor.acquisition_time is {units.show_ns(acquisition_ns)}, too near the length "
            f"of a netlist's edges; use at least {units.show_ns(_SHORTEST_ACQUISITION_NS)}"
        )
    machine.run(writes.present(machine, row_before))
    core = _circuit(machine).cores[0]
    slot_ns = settings.whole("dac.settling_time") + acquisition_ns
    if core["connected"] >= 0 or core["slot_ns"] <= machine.now_ns:
        # Start between two refresh slots, which are at least a slot apart.
        machine.run(machine.driver.wait_ns(slot_ns))
    circuit = _circuit(machine)
    accesses, presented_ns = writes.rehearse(machine, row)
    wait_ns = min(period_ns + slot_ns if period_ns else _LONGEST_WAIT_NS, _LONGEST_WAIT_NS)
    span_ns = presented_ns + wait_ns
    acquisitions = list(writes.acquisitions(circuit, settings, accesses, span_ns))
    strobes_ns = [a.start_ns - machine.now_ns for a in accesses if a.operation == STROBE]
    network, nodes = circuit.harness.network, _hold_nodes(circuit)

    def stimulus(played: Machine) -> Process[None]:
        yield from writes.present(played, row)
        yield from played.driver.wait_ns(wait_ns)

    lines = [*header, "", _constants(circuit, settings), _PARTS]
    if strobes_ns:
        lines += [_COPY, *_copies(circuit, strobes_ns)]
    lines += ["", "* The D/A and the multiplexer's charge", *_converter(acquisitions, settings)]
    lines += ["", "* Capacitors. w2_0 is the weight into neuron 2 from neuron 0."]
    lines += _holds(circuit, acquisitions, settings)
    lines += ["", "* Neurons", "Bgain gain 0 V={base_gain}*pow(10, V(control)/{volts_a_decade})"]
    lines += (_neuron(circuit, n) for n in range(network.size))
    lines += ["", "* Synapses", *_synapses(circuit, settings.real("signal.range"))]
    lines += text.transient(span_ns, span_ns / 200, (f"out{n}" for n in network.outputs))
    return Bench(
        "\n".join(lines),
        machine,
        stimulus,
        span_ns,
        presented_ns,
        {f"neurons.out{n}": f"out{n}" for n in range(network.size) if _is_free(circuit, n)},
        {f"synapses.{node}": node for node in nodes[: circuit.harness.links]},
        [each.start_ns for each in acquisitions],
    )
