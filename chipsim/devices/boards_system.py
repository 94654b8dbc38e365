"""The synapse and neuron boards as a machine: played by the PC's port, and seen by probes.

The circuit is advanced only by accesses, so looking cannot change it. A probe runs a copy up to the
present. A trace follows a copy that is given the same accesses, and that skips no waveform.
"""

import functools
from collections.abc import Iterable, Sequence

import numpy as np
import simpy

from chipsim import units
from chipsim.bus.io_port import Batch
from chipsim.devices.boards_circuit import NO_CHANGES, NO_PROBES, BoardsCircuit
from chipsim.devices.hardware import MOST_DEFAULT_WEIGHTS, Hardware
from chipsim.kernels import boards_port, boards_state
from chipsim.kernels.compiler import Array
from chipsim.spec.faults import Fault
from chipsim.spec.harness import Harness
from chipsim.spec.settings import Settings
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

_CHANGES_A_CALL = 32_768


class BoardsSystem(Hardware):
    STATE = ("circuit", "time_ns")

    def __init__(
        self, env: simpy.Environment, settings: Settings, harness: Harness, seed: int, die: int
    ) -> None:
        self._env, self.harness = env, harness
        self.time_ns = 0
        self.circuit = BoardsCircuit(settings, harness, seed, die)
        self._unwatched = (*self.circuit.arrays, NO_PROBES, NO_CHANGES)
        self._shown: BoardsCircuit | None = None
        self._looked_at: tuple[tuple[int, bytes], BoardsCircuit] | None = None

    def play(self, batch: Batch, cursor: Array, end: int, horizon_ns: int) -> None:
        boards_port.play(
            *self._unwatched, batch.accesses, batch.values, batch.starts_ns, cursor, end, horizon_ns
        )

    def show(self, batch: Batch, cursor: Array, end: int) -> None:
        """Play the same accesses for the trace."""
        values, starts_ns = batch.values.copy(), batch.starts_ns.copy()
        while self._shown and cursor[boards_port.NEXT] < end:
            watched = (*self._shown.arrays, self._probes, self._changes)
            boards_port.play(
                *watched, batch.accesses, values, starts_ns, cursor, end, units.NEVER_NS
            )
            self._report(self._shown)

    def _report(self, shown: BoardsCircuit) -> None:
        changes = self._changes[: shown.cores[0]["changes"]]
        self._recorder.add(changes["time_ns"], changes["signal"], changes["value"])
        shown.cores["changes"] = 0
        self.time_ns = int(shown.cores[0]["time_ns"])
        self._recorder.flush(self.time_ns)

    def catch_up(self) -> None:
        now_ns, done = int(self._env.now), False
        while self._shown and not done:
            done = self._shown.run_to(now_ns, self._probes, self._changes)
            self._report(self._shown)
        self.time_ns = now_ns

    def _circuits(self) -> list[BoardsCircuit]:
        self.catch_up()
        self._looked_at = None
        return [self.circuit, *([self._shown] if self._shown else [])]

    def configure(self, settings: Settings) -> None:
        for circuit in self._circuits():
            circuit.configure(settings, int(self._env.now))

    def inject(self, fault: Fault) -> None:
        for circuit in self._circuits():
            circuit.inject(fault, int(self._env.now))

    def _present(self) -> BoardsCircuit:
        """Return a copy run up to now. It serves until time passes or a part changes."""
        moment = int(self._env.now), self.circuit.cores.tobytes()
        if self._looked_at is None or self._looked_at[0] != moment:
            self._looked_at = moment, self.circuit.copy()
            self._looked_at[1].run_to(moment[0])
        return self._looked_at[1]

    def true_weights(self) -> Array:
        harness = self.harness
        weights = np.zeros(harness.network.links.shape)
        weights[harness.targets, harness.sources] = self._present().read(
            boards_state.CAPACITOR, np.arange(harness.links)
        )
        return weights

    @functools.cached_property
    def _places(self) -> dict[str, tuple[Signal, int, int]]:
        """Each signal, with the kind and the part of its probe."""
        harness, neurons = self.harness, range(self.harness.network.size)
        pairs = np.column_stack([harness.targets, harness.sources, np.arange(harness.links)])
        places = [
            *(
                (Signal(f"synapses.w{i}_{j}"), boards_state.CAPACITOR, k)
                for i, j, k in pairs[harness.hold_of_link].tolist()
            ),
            *((Signal(f"neurons.out{n}"), boards_state.OUTPUT, n) for n in neurons),
            *(
                (Signal(f"neurons.port{n}"), boards_state.CAPACITOR, harness.port(n))
                for n in neurons
            ),
            *((Signal(f"neurons.clamp{n}", 1), boards_state.CLAMPED, n) for n in neurons),
            (Signal("neurons.gain"), boards_state.GAIN, 0),
            (Signal("refresh.active", 1), boards_state.REFRESHING, 0),
            (Signal("dac.channel", 32, signed=True), boards_state.CONNECTED, 0),
        ]
        return {place[0].name: place for place in places}

    def scopes(self) -> Iterable[str]:
        return ("controller", "synapses", "neurons", "refresh", "dac", "adc")

    def signals(self, scope: str) -> Sequence[Signal]:
        return [
            signal for signal, _, _ in self._places.values() if signal.name.startswith(f"{scope}.")
        ]

    def default_signals(self, placement: Array, links: Array) -> list[str]:
        skipped = "synapses." if self.harness.links > MOST_DEFAULT_WEIGHTS else " "
        return [name for name in self._places if not name.startswith(skipped)]

    def probe(self, name: str) -> float | None:
        if name not in self._places:
            return None
        _, kind, part = self._places[name]
        return float(self._present().read(kind, np.array([part]))[0])

    def watch(self, recorder: Recorder | None) -> None:
        self._shown = None
        if recorder is not None:
            self._recorder = recorder
            rows = [
                (*self._places[name][1:], k, np.nan)
                for name, k in recorder.ids.items()
                if name in self._places
            ]
            self._probes = np.array(rows, boards_state.PROBE)
            self._changes = np.zeros(_CHANGES_A_CALL + len(rows), boards_port.CHANGE)
            self._shown = self._present().copy()
            self._shown.cores["depth"] = 0 if rows else self._shown.cores["depth"]
            self._shown.cores["restless_steps"] = 1
            self.catch_up()
