"""The chip system's signals, and where a probe finds each."""

from typing import NamedTuple

import numpy as np

from chipsim.bus import registers
from chipsim.devices.chip_array import ChipArray
from chipsim.devices.hardware import MOST_DEFAULT_WEIGHTS
from chipsim.kernels import chip_probes as kinds
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import STUDENT, TEACHER
from chipsim.kernels.lanes import WIDTH
from chipsim.spec.chips import chip_name
from chipsim.trace.signals import Signal, as_listed


class Probe(NamedTuple):
    """The first fields of the kernels' PROBE, after the signal's width."""

    bits: int
    kind: int
    part: int = 0
    lane: int = 0
    scale: float = 1
    zero: float = 0


class ChipSignals:
    def __init__(self, array: ChipArray, bus_kind: str) -> None:
        self._array = array
        self._chips = {chip_name(*chip): chip for chip in array.layout.chips}
        request = Probe(1, kinds.FINISHED, 0 if array.layout.is_cascade else array.synapses.size)
        self._probes = {
            "controller": {
                "step": Probe(4, kinds.STEP),
                "pattern": Probe(48, kinds.PATTERN),
                "correct": Probe(1, kinds.CORRECT),
            },
            bus_kind: {"srq": request}
            if bus_kind == "gpib"
            else {"irq": request, "step": Probe(4, kinds.STEP)},
        }
        self._system_scopes = list(self._probes)
        self.scopes = ["controller", *self._chips, bus_kind]

    def _in_scope(self, scope: str) -> dict[str, Probe]:
        # Made on demand: a large cascade has millions.
        if scope in self._chips and scope not in self._probes:
            row, column = self._chips[scope]
            neurons = self._neuron_probes(row) if row == column else {}
            self._probes[scope] = neurons | self._weight_probes(row, column)
        return self._probes.get(scope, {})

    def _neuron_probes(self, tile: int) -> dict[str, Probe]:
        middle_v, reference_a = self._array.supply_v / 2, self._array.reference_a
        lanes = range(min(WIDTH, self._array.layout.neurons - WIDTH * tile))
        return {
            "gain": Probe(0, kinds.GAIN),
            "noise": Probe(0, kinds.NOISE, scale=reference_a),
            "volatility": Probe(0, kinds.VOLATILITY, tile),
            "student_latch": Probe(1, kinds.STROBE, lane=STUDENT),
            "teacher_latch": Probe(1, kinds.STROBE, lane=TEACHER),
            **{f"neuron{n}": Probe(0, kinds.STATE, tile, n, middle_v, middle_v) for n in lanes},
            **{f"node{n}": Probe(0, kinds.NODE, tile, n, reference_a) for n in lanes},
            **{f"clamp{n}": Probe(1, kinds.CLAMPED, tile, n) for n in lanes},
        }

    def _weight_probes(self, row: int, column: int) -> dict[str, Probe]:
        block = self._array.block_of[row, column]
        rows, columns = registers.synapse_order(row == column)
        return {
            f"w{i}_{j}": Probe(32, kinds.WEIGHT, block, WIDTH * j + i)
            for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
            if WIDTH * row + i < self._array.layout.neurons
        }

    def signals(self, scope: str) -> list[Signal]:
        return [
            Signal(f"{scope}.{name}", probe.bits, signed=probe.kind == kinds.WEIGHT)
            for name, probe in self._in_scope(scope).items()
        ]

    def table(self, ids: dict[str, int]) -> Array:
        """Return the kernels' probes for those of the signals that are the chips', weights last."""
        rows = []
        for name, signal_id in ids.items():
            scope, _, local = as_listed(name).partition(".")
            if probe := self._in_scope(scope).get(local):
                rows.append((*probe[1:], signal_id, np.nan))
        return np.array(sorted(rows, key=lambda row: row[0] == kinds.WEIGHT), kinds.PROBE)

    def of_network(self, placement: Array, links: Array) -> list[str]:
        names = [signal.name for scope in self._system_scopes for signal in self.signals(scope)]
        places = [divmod(neuron, WIDTH) for neuron in placement.tolist()]
        for tile in dict.fromkeys(tile for tile, _ in places):
            controls = ("gain", "noise", "volatility", "student_latch", "teacher_latch")
            names += [f"chip{tile}.{control}" for control in controls]
        names += [f"chip{t}.{kind}{n}" for kind in ("neuron", "clamp") for t, n in places]
        pairs = np.tril(links | links.T)
        if pairs.sum() <= MOST_DEFAULT_WEIGHTS:
            for i, j in np.argwhere(pairs).tolist():
                (row, lane), (column, other) = max(places[i], places[j]), min(places[i], places[j])
                names.append(f"{chip_name(row, column)}.w{lane}_{other}")
        return names
