"""What the boards' D/A does while a row is presented and the capacitors are refreshed."""

import inspect
import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from chipsim.bus.clock import Process
from chipsim.bus.io_port import Batch, IoPort
from chipsim.control.boards_driver import BoardsDriver
from chipsim.devices.boards_circuit import BoardsCircuit
from chipsim.devices.boards_system import BoardsSystem
from chipsim.kernels import boards_holds, boards_port, keyed
from chipsim.kernels.compiler import Array
from chipsim.sim.machine import Machine
from chipsim.spec.harness import converter_step_v
from chipsim.spec.settings import Settings

# Python cannot call the compiled form of these.
_slot_start_ns = inspect.unwrap(boards_holds.slot_start_ns)
_bits, _normal = inspect.unwrap(keyed.bits), inspect.unwrap(keyed.tabled_normal)


class Access(NamedTuple):
    start_ns: int
    operation: int
    part: int
    number: float | None  # None for a refresh slot, which takes the PC's copy


class Acquisition(NamedTuple):
    start_ns: int  # counted from the start of the transient
    hold: int
    volts: float
    glitch_v: float


class _ListeningPort(IoPort):
    def __init__(self, machine: Machine) -> None:
        assert isinstance(machine.hardware, BoardsSystem)
        super().__init__(machine.env, machine.hardware, machine.settings)
        self.heard: list[Access] = []

    def play(self, batch: Batch) -> Process[Array]:
        spent_ns = yield from super().play(batch)
        for start_ns, (operation, part, base, offset) in zip(
            batch.starts_ns.tolist(), batch.accesses.tolist(), strict=True
        ):
            number = float(batch.values[base] + batch.values[offset])
            self.heard.append(Access(start_ns, operation, part, number))
        return spent_ns


def present(machine: Machine, row: int) -> Process[Array]:
    assert machine.controller
    return machine.controller.rule.recall(np.array([row]))


def rehearse(machine: Machine, row: int) -> tuple[list[Access], int]:
    """Return the PC's accesses for a row, and how long they take."""
    twin = machine.copy()
    assert isinstance(twin.driver, BoardsDriver)
    twin.driver.port = port = _ListeningPort(twin)
    twin.run(present(twin, row))
    return port.heard, twin.now_ns - machine.now_ns


def _slots(circuit: BoardsCircuit, end_ns: int) -> Iterator[Access]:
    core = circuit.cores.view(np.recarray)[0]
    for slot in itertools.count(int(core["slot"])):
        if (start_ns := _slot_start_ns(core, slot)) >= end_ns:
            return
        yield Access(start_ns, boards_port.WRITE, slot % circuit.harness.refreshed, None)


def acquisitions(
    circuit: BoardsCircuit, settings: Settings, accesses: list[Access], span_ns: int
) -> Iterator[Acquisition]:
    """Yield the writes and refresh slots in order, each with the noise that the seed gives it."""
    now_ns, stream = int(circuit.cores[0]["time_ns"]), int(circuit.cores[0]["stream"])
    step_v, range_v = converter_step_v(settings, "dac"), settings.real("signal.range")
    written_v = circuit.holds["written_v"].copy()
    writes = [access for access in accesses if access.operation == boards_port.WRITE]
    for start_ns, _, hold, volts in sorted([*writes, *_slots(circuit, now_ns + span_ns)]):
        if volts is not None:
            nearest_v = np.floor(volts / step_v + 0.5) * step_v
            written_v[hold] = np.clip(nearest_v, -range_v, range_v - step_v)
        connected_ns = start_ns + settings.whole("dac.settling_time")
        with np.errstate(over="ignore"):
            noise = _bits(stream % 2**64, 2 * connected_ns)
        yield Acquisition(
            connected_ns - now_ns,
            hold,
            written_v[hold] + settings.real("refresh.noise") * _normal(noise >> 32),
            settings.real("refresh.glitch") * _normal(noise),
        )
