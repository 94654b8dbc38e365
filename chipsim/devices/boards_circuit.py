r"""The analog circuit of the synapse and neuron boards.

Weight     a voltage on a capacitor. It leaks toward 0 V at a constant current. Refresh rewrites it
           in its turn from the PC's copy; so it does the training vector.
Timing     SELECT  __/----\________/----\__   one slot in every refresh period
           V_W     ._^-----`--..___^-----`-   glitches, acquires, steps on release, droops
Synapse    weight x input / range, with a gain error and an offset
Neuron     range x tanh(gain x (sum + offset)), with a time constant and a slew limit
Ports      each neuron can be clamped or have a voltage added at its node; one control sets the gain

Not modelled: dielectric absorption, drift with temperature, a multiplier's own bandwidth and
nonlinearity, converter nonlinearity, droop of the ports and of the Elman copies.
"""

import copy
import math
from typing import Self

import numpy as np

from chipsim import units
from chipsim.kernels import boards_solver, boards_state, keyed
from chipsim.kernels.boards_port import CHANGE
from chipsim.kernels.compiler import Array
from chipsim.spec.faults import OPEN_NODE, STUCK_NEURON, STUCK_SYNAPSE, Fault
from chipsim.spec.harness import Harness, converter_step_v
from chipsim.spec.settings import Settings
from chipsim.state import Stateful

NO_PROBES = np.zeros(0, boards_state.PROBE)
NO_CHANGES = np.zeros(0, CHANGE)
_FORGOTTEN = 1e-12  # the share of its past that a capacitor may keep when periods are skipped
_MOST_REMEMBERED_PERIODS = 100_000
_MOST_AMPLIFYING_LAYERS = 16  # keeps the bound on the network's gain finite


class BoardsCircuit(Stateful):
    STATE = ("cores", "holds", "neurons", "queue", "_is_open", "_faulty_leakage_a")

    def __init__(self, settings: Settings, harness: Harness, seed: int, die: int) -> None:
        self.harness, self._die = harness, die
        network = harness.network
        self.cores = np.zeros(1, boards_state.CORE)
        self.holds = np.zeros(harness.gain_port + 1, boards_state.HOLD)
        self.neurons = np.zeros(2 * network.size, boards_state.NEURON)
        self.queue = np.zeros(boards_state.QUEUED_WRITES, boards_state.WRITE)
        self._is_open = np.zeros(network.size, np.bool_)
        self._faulty_leakage_a = np.full(harness.links, np.nan)
        core, holds, neurons = self.cores[0], self.holds, self.neurons
        core["links"], core["neurons"], core["refreshed"] = (
            harness.links,
            network.size,
            harness.refreshed,
        )
        core["depth"] = 0 if network.has_feedback else network.depth
        core["stream"], core["connected"], core["period_ns"] = keyed.key("boards", seed), -1, -1
        holds["stuck_v"] = neurons["stuck_v"] = np.nan
        holds["source"][: harness.links] = harness.feeds
        holds["target"][:-1] = np.concatenate([harness.targets, np.arange(network.size)])
        neurons["first_link"] = np.searchsorted(harness.feeds, np.arange(neurons.size))
        neurons["end_link"] = np.searchsorted(harness.feeds, np.arange(neurons.size), side="right")
        neurons["clamped"][[*network.inputs, network.bias]] = 1
        holds["held_v"][harness.port(network.bias)] = settings.real("signal.range")
        self._take_on(settings)

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.cores, twin.holds, twin.neurons, twin.queue = (array.copy() for array in self.arrays)
        return twin

    @property
    def arrays(self) -> tuple[Array, Array, Array, Array]:
        return self.cores, self.holds, self.neurons, self.queue

    def run_to(self, time_ns: int, probes: Array = NO_PROBES, changes: Array = NO_CHANGES) -> bool:
        time_ns = max(time_ns, int(self.cores[0]["time_ns"]))
        return boards_solver.run_to(*self.arrays, time_ns, time_ns, probes, changes)

    def read(self, kind: int, parts: Array) -> Array:
        """Return values at the time that the circuit has been run to."""
        probes, changes = np.zeros(parts.size, boards_state.PROBE), np.zeros(2 * parts.size, CHANGE)
        probes["kind"], probes["part"], probes["last"] = kind, parts, np.nan
        self.cores["changes"] = 0
        self.run_to(0, probes, changes)
        self.cores["changes"] = 0
        return changes["value"][: parts.size]

    def bank_droop(self, now_ns: int) -> None:
        """Run to the present and write the droop so far down, before its rate changes."""
        self.run_to(now_ns)
        self.holds["held_v"] = self.read(boards_state.CAPACITOR, np.arange(self.holds.size))
        self.holds["held_ns"] = self.cores["time_ns"]

    def configure(self, settings: Settings, now_ns: int) -> None:
        self.bank_droop(now_ns)
        self._take_on(settings)

    def _take_on(self, settings: Settings) -> None:
        core, real, whole = self.cores[0], settings.real, settings.whole
        capacitance_f = real("capacitor.capacitance")
        slow = self.harness.network.connect == "continuous"
        core["range_v"] = real("signal.range")
        core["base_gain_per_v"], core["gain_v_per_decade"] = (
            real("neuron.gain"),
            real("neuron.gain_control"),
        )
        core["gain_per_v"] = real("neuron.gain") * 10 ** (
            self.holds[-1]["felt_v"] / real("neuron.gain_control")
        )
        core["slew_v_per_ns"] = real("neuron.slew") / units.NS_PER_SECOND
        core["neuron_tau_ns"] = whole("neuron.continuous_time" if slow else "neuron.settling_time")
        core["charge_tau_ns"] = real("capacitor.resistance") * capacitance_f * units.NS_PER_SECOND
        core["acquisition_ns"] = whole("capacitor.acquisition_time")
        core["unacquired"] = math.exp(-core["acquisition_ns"] / core["charge_tau_ns"])
        core["hold_step_v"] = real("capacitor.injected_charge") / capacitance_f
        core["glitch_v"], core["hold_noise_v"] = real("refresh.glitch"), real("refresh.noise")
        core["dac_step_v"], core["dac_settling_ns"] = (
            converter_step_v(settings, "dac"),
            whole("dac.settling_time"),
        )
        core["adc_step_v"], core["adc_noise_v"] = (
            converter_step_v(settings, "adc"),
            real("adc.noise"),
        )
        core["conversion_ns"] = whole("adc.conversion_time")
        core["step_ns"] = max(core["neuron_tau_ns"] // whole("solver.steps"), 1)
        core["step_decay"] = math.exp(-core["step_ns"] / core["neuron_tau_ns"])
        core["tolerance_v"] = real("solver.tolerance")
        stage_gain = max(core["gain_per_v"] * core["range_v"], 1)
        # A weight moves one neuron, whose change then reaches an output by every later path.
        layers = self.harness.network.layers[1:][:_MOST_AMPLIFYING_LAYERS]
        core["sensitivity"] = stage_gain ** len(layers) * math.prod(layers[1:-1])
        boards_solver.note_longest_wake(self.cores, 2 * core["range_v"] ** 2)
        self._schedule_refresh(whole("refresh.period"))
        self._apply_die(settings)
        self.disturb()

    def _schedule_refresh(self, period_ns: int) -> None:
        core = self.cores[0]
        periods = -math.log(_FORGOTTEN) * core["charge_tau_ns"] / core["acquisition_ns"]
        core["remembered_periods"] = min(math.ceil(periods), _MOST_REMEMBERED_PERIODS) + 1
        if period_ns != core["period_ns"]:
            slot_ns = core["dac_settling_ns"] + core["acquisition_ns"]
            core["period_ns"], core["slot_gap_ns"] = period_ns, period_ns // self.harness.refreshed
            # After whatever has the D/A now, or is waiting for it.
            core["origin_ns"] = max(core["time_ns"], self.queue["start_ns"].max()) + slot_ns
            core["slot"], core["slot_ns"] = 0, core["origin_ns"] if period_ns else units.NEVER_NS

    def _apply_die(self, settings: Settings) -> None:
        harness, real = self.harness, settings.real
        numbers = np.arange(harness.network.size)
        pairs = keyed.pair_positions(harness.targets, harness.sources)
        inputs = numbers[: len(harness.network.inputs)]

        def errors(name: str, positions: Array) -> Array:
            return real(name) * keyed.draws(keyed.key(name, self._die), positions, gaussian=True)

        gains = np.maximum(1 + errors("mismatch.synapse_gain", pairs), 0)
        self.holds["gain_per_v"][: harness.links] = gains / real("signal.range")
        offsets_v = np.bincount(
            harness.targets, errors("mismatch.synapse_offset", pairs), numbers.size
        )
        self.neurons["offset_v"][: numbers.size] = offsets_v + errors(
            "mismatch.neuron_offset", numbers
        )
        spread = errors("mismatch.leakage", np.concatenate([pairs, -1 - inputs]))
        self._capacitance_f = real("capacitor.capacitance")
        leakage_a = real("capacitor.leakage") * np.exp(spread)
        self.holds["droop_v_per_ns"][: harness.refreshed] = self._droop_v_per_ns(leakage_a)
        self._apply_faults()

    def _droop_v_per_ns(self, leakage_a: Array) -> Array:
        return leakage_a / self._capacitance_f / units.NS_PER_SECOND

    def inject(self, fault: Fault, now_ns: int) -> None:
        self.bank_droop(now_ns)
        harness, first, last = self.harness, fault.parts[0], fault.parts[-1]
        link = np.flatnonzero((harness.targets == first) & (harness.sources == last))
        if fault.kind == STUCK_NEURON:
            self.neurons["stuck_v"][first] = fault.value * self.cores[0]["range_v"]
        elif fault.kind == OPEN_NODE:
            self._is_open[first] = True
        elif fault.kind == STUCK_SYNAPSE:
            self.holds["stuck_v"][link] = fault.value
        else:
            self._faulty_leakage_a[link] = fault.value
        self._apply_faults()
        self.disturb()

    def _apply_faults(self) -> None:
        """Override what the settings and the die gave."""
        weights, leaks = self.holds[: self.harness.links], ~np.isnan(self._faulty_leakage_a)
        weights["droop_v_per_ns"][leaks] = self._droop_v_per_ns(self._faulty_leakage_a[leaks])
        weights["gain_per_v"][self._is_open[self.harness.targets]] = 0

    def disturb(self) -> None:
        """Take in a change that was made to the arrays."""
        core, fastest = self.cores[0], self.holds["droop_v_per_ns"].max()
        longest_ns = units.NEVER_NS // 2
        droop_step_ns = min(core["tolerance_v"] / fastest, longest_ns) if fastest else longest_ns
        core["droop_step_ns"] = max(droop_step_ns, 1)
        boards_solver.disturb(self.cores, self.holds, self.neurons)
