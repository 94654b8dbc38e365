"""Training on one pattern while watching every neuron. Watching does not change the run."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from chipsim import units
from chipsim.bus.bus import Bus
from chipsim.bus.clock import Process
from chipsim.control.simulator_driver import SimulatorDriver
from chipsim.devices.hardware import Hardware
from chipsim.kernels.compiler import Array
from chipsim.sim.capture import Capture
from chipsim.sim.machine import Machine
from chipsim.spec.catalogue import CHIP
from chipsim.spec.chips import TILE_NEURONS

STEPS, ANNEAL, READ = 8, 3, 5
_STEP_SIGNAL = "controller.step"
_SAMPLES_A_STEP, _SAMPLES_AN_ANNEAL, _SAMPLES_A_PATTERN = 16, 160, 400
_SAMPLES_AVERAGED = 8  # for volatility, where the hardware has no meter of it


class Span(NamedTuple):
    """One of the eight steps or, under a gradient rule, the whole pattern."""

    states: Array  # evenly spaced samples x neurons, from -1 to +1
    start_ns: int = 0
    end_ns: int = 0


class Presentation(NamedTuple):
    spans: list[Span]
    volatility: Array  # evenly spaced through the anneal; empty if there is none


def output_volts(machine: Machine) -> tuple[float, float]:
    """Return the middle and the half-range of a neuron's output. Software has only states."""
    if machine.settings.board.machine == CHIP:
        half_v = machine.settings.real("neuron.supply") / 2
        return half_v, half_v
    return 0, machine.driver.full_scale if machine.hardware else 1


def present_watched(machine: Machine) -> Presentation:
    if machine.hardware:
        return _on_hardware(machine)
    if isinstance(machine.driver, SimulatorDriver):
        return _in_simulator(machine)
    _present(machine)
    return Presentation([Span(machine.run(machine.driver.read_states())[None])], np.empty(0))


def _present(machine: Machine) -> None:
    machine.train(machine.patterns + 1, units.NEVER_NS, to_convergence=False)


def _volatility(machine: Machine, groups: list[Array]) -> Array:
    """Return 1 - mean(m^2) over the free neurons, m being their mean in each group of samples."""
    network = machine.driver.lesson.network
    means = np.array([group.mean(axis=0) for group in groups])[:, network.layers[0] : network.bias]
    return np.asarray(1 - (means**2).mean(axis=1))


def _in_simulator(machine: Machine) -> Presentation:
    twin = machine.copy()
    driver = twin.driver
    assert twin.controller and isinstance(driver, SimulatorDriver)
    _present(machine)
    spans = []

    def look(*steps: Process[Any]) -> None:
        for step in steps:
            twin.run(step)
            spans.append(Span(twin.run(driver.read_states())[None]))

    look(driver.release_outputs())
    look(driver.present_inputs(twin.controller.rule.rows(twin.patterns, 1)[0]))
    stages = driver.anneal_by_sweeps()
    spans.append(Span(np.vstack(stages)))
    look(driver.latch_student(), driver.read_outputs(), driver.clamp_outputs())
    look(driver.latch_teacher(), driver.adjust_weights())
    return Presentation(spans, _volatility(machine, stages))


def _on_hardware(machine: Machine) -> Presentation:
    assert machine.hardware and machine.bus
    network, on_chip = machine.driver.lesson.network, machine.settings.board.machine == CHIP
    places = [divmod(neuron, TILE_NEURONS) for neuron in machine.driver.placement.tolist()]
    neurons = [f"neurons.out{n}" for n in range(network.size)]
    free_by_meter: Counter[str] = Counter()
    if on_chip:
        neurons = [f"chip{chip}.neuron{lane}" for chip, lane in places]
        free = places[network.layers[0] : network.bias]
        free_by_meter.update(f"chip{chip}.volatility" for chip, _ in free)
    capture, start_ns = Capture([*neurons, *free_by_meter, _STEP_SIGNAL]), machine.now_ns
    # The boards' steps are known only to the PC's port.
    sources: list[Hardware | Bus] = (
        [machine.hardware] if on_chip else [machine.hardware, machine.bus]
    )
    for source in sources:
        source.watch(capture)
    try:
        _present(machine)
    finally:
        for source in sources:
            source.watch(None)

    middle_v, half_v = output_volts(machine)
    edges_ns = [*(_step_starts_ns(capture) or [start_ns]), machine.now_ns]
    counts = [_SAMPLES_AN_ANNEAL if n == ANNEAL else _SAMPLES_A_STEP for n in range(1, STEPS + 1)]
    counts = counts if len(edges_ns) > STEPS else [_SAMPLES_A_PATTERN]
    times_ns = [
        np.linspace(start, max(start, end - 1), count).astype(np.int64)
        for start, end, count in zip(edges_ns, edges_ns[1:], counts, strict=False)
    ]
    states = (capture.sample(neurons, np.concatenate(times_ns)) - middle_v) / half_v
    spans = list(map(Span, np.split(states, np.cumsum(counts)[:-1]), edges_ns, edges_ns[1:]))
    if len(spans) < STEPS:
        return Presentation(spans, np.empty(0))
    if not on_chip:
        groups = np.split(spans[ANNEAL - 1].states, _SAMPLES_AN_ANNEAL // _SAMPLES_AVERAGED)
        return Presentation(spans, _volatility(machine, groups))
    meters = capture.sample(list(free_by_meter), times_ns[ANNEAL - 1])
    return Presentation(spans, np.average(meters, axis=1, weights=list(free_by_meter.values())))


def _step_starts_ns(capture: Capture) -> list[int]:
    """Return when each of the eight steps began, or nothing if they were not all played."""
    times_ns, steps = capture.changes(_STEP_SIGNAL)
    starts_ns, first = [], 0
    for number in range(1, STEPS + 1):
        found = np.flatnonzero(steps[first:] == number)
        if not found.size:
            return []
        first += int(found[0])
        starts_ns.append(int(times_ns[first]))
    return starts_ns
