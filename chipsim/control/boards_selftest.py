"""The bring-up test of the synapse and neuron boards. Every figure is a mean of A/D readings.

Stuck      each capacitor and each clamped neuron is written both ways and read at once
Leaks      a capacitor's mean over a refresh period falls short by half a period's droop
Nodes      each neuron is released alone, and a few of its weights are reversed

Limits come from the datasheet: a part is accused only past the worst that a healthy one could be.
"""

import math
from collections.abc import Sequence

import numpy as np

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.selftest import SIGMAS, SelfTest, least_drive, least_swing, untested_nodes
from chipsim.errors import SpecError
from chipsim.kernels.boards_port import CONVERT, MEASURE, PACE, SWITCH, WAIT, WRITE
from chipsim.kernels.compiler import Array
from chipsim.spec.faults import LEAKY_CAPACITOR, OPEN_NODE, STUCK_NEURON, STUCK_SYNAPSE, Fault
from chipsim.spec.harness import converter_step_v

_READINGS, _DROOP_READINGS = 64, 256  # of each sign
_TIME_CONSTANTS = 10
_MOST_WRITES = 1000  # to charge one capacitor
_DRIVING_LINKS = 4
_UNREFRESHED_NS = units.NS_PER_SECOND  # for which droop is watched when refresh is off

_Access = tuple[int, int, float]


class BoardsSelfTest(SelfTest):
    def __init__(self, driver: BoardsDriver) -> None:
        super().__init__()
        self._driver, self._harness = driver, driver.harness
        self._real, self._whole = real, whole = driver.settings.real, driver.settings.whole
        self._level_v = driver.full_scale / 2  # a code of any converter, and clear of the rails
        self._capacitance_f = real("capacitor.capacitance")
        charging_ns = real("capacitor.resistance") * self._capacitance_f * units.NS_PER_SECOND
        lags = whole("capacitor.acquisition_time") / charging_ns
        self._unacquired, self._writes = math.exp(-lags), math.ceil(_TIME_CONSTANTS / lags)
        most_leakage_a = real("capacitor.leakage") * math.exp(SIGMAS * real("mismatch.leakage"))
        self._most_v_per_ns = most_leakage_a / self._capacitance_f / units.NS_PER_SECOND
        self._refuse_if_blind()

    def _refuse_if_blind(self) -> None:
        if self._writes > _MOST_WRITES:
            raise SpecError(
                f"the self-test would need {self._writes:,} writes to charge a capacitor, but "
                f"makes at most {_MOST_WRITES:,}; lower capacitor.resistance"
            )
        writing_ns = self._whole("port.write_time") + self._whole("dac.settling_time")
        error_v = self._margin_v(_READINGS) + self._most_v_per_ns * writing_ns * self._writes
        error_v += self._real("capacitor.injected_charge") / self._capacitance_f
        if error_v > self._level_v / 2:
            raise SpecError(
                f"a healthy capacitor could read {units.show(error_v, 'V', 2)} off, but the "
                f"self-test needs {units.show(self._level_v / 2, 'V')} or less; "
                "lower the noise, the leakage or the hold step, or raise adc.bits"
            )

    def _margin_v(self, readings: int) -> float:
        """Return the most error in half the difference of two means of this many readings."""
        kept = self._unacquired / math.sqrt(1 - self._unacquired**2)
        held_v = math.hypot(self._real("refresh.noise"), self._real("refresh.glitch") * kept)
        read_v = math.hypot(self._real("adc.noise") / math.sqrt(readings), held_v) / math.sqrt(2)
        # Now and then a reading meets a refresh slot, and its glitch.
        read_v += self._real("refresh.glitch") / readings
        return SIGMAS * read_v + converter_step_v(self._driver.settings, "adc") / 2

    def _write(self, hold: int, volts: float) -> list[_Access]:
        return [(WRITE, hold, volts)] * self._writes

    def _write_all(self, holds: list[int], volts: float) -> list[_Access]:
        return [access for hold in holds for access in self._write(hold, volts)]

    def _readings(self, *stretches: tuple[Sequence[_Access], int]) -> Process[Array]:
        """Play each list of accesses some number of times, and return what was read."""
        listed = np.vstack([np.tile(once, (times, 1)) for once, times in stretches])
        numbers = yield from self._driver.play_listed(listed)
        return np.asarray(numbers[(listed[:, 0] == CONVERT) | (listed[:, 0] == MEASURE)])

    def _both_ways(self, hold: int, reading: _Access) -> Process[tuple[float, float]]:
        """Return half the swing between the two signs, and the middle."""
        stretches = []
        for volts in (self._level_v, -self._level_v):
            stretches += [
                (self._write(hold, volts), 1),
                ([(WRITE, hold, volts), reading], _READINGS),
            ]
        readings = yield from self._readings(*stretches, (self._write(hold, 0), 1))
        high_v, low_v = readings.reshape(2, -1).mean(axis=1).tolist()
        return (high_v - low_v) / 2, (high_v + low_v) / 2

    def _rounded(self, volts: float, unit_v: float) -> float:
        """Keep the digits that the noise leaves."""
        digits = math.floor(-math.log10(self._margin_v(_READINGS) / unit_v))
        limit = self._driver.full_scale / unit_v
        return min(max(round(volts / unit_v, digits), -limit), limit) + 0.0

    def _pair(self, hold: int) -> tuple[int, int]:
        return int(self._harness.targets[hold]), int(self._harness.sources[hold])

    def _survey(self) -> Process[list[Fault]]:
        """This leaves every weight at 0 V, and every neuron clamped there."""
        driver, stuck = self._driver, []
        yield from driver.leave_lesson()
        yield from driver.play_each((SWITCH, neuron, 1) for neuron in range(driver.neurons))
        for hold in self._harness.hold_of_link.tolist():
            swing_v, volts = yield from self._both_ways(hold, (MEASURE, hold, 0))
            if swing_v < self._level_v / 2:
                stuck.append(Fault(STUCK_SYNAPSE, self._pair(hold), self._rounded(volts, 1)))
        for neuron in range(driver.neurons):
            swing_v, volts = yield from self._both_ways(
                self._harness.port(neuron), (CONVERT, neuron, 0)
            )
            if swing_v < self._level_v / 2:
                stuck.append(
                    Fault(STUCK_NEURON, (neuron,), self._rounded(volts, driver.full_scale))
                )
        return stuck

    def _examine(self, known: list[Fault]) -> Process[list[Fault]]:
        stuck = {fault.parts for fault in known}
        holds = [h for h in self._harness.hold_of_link.tolist() if self._pair(h) not in stuck]
        leaks = yield from self._leaks(holds)
        nodes = yield from self._open_nodes(stuck, {fault.parts for fault in leaks})
        return leaks + nodes

    def _restore(self) -> Process[None]:
        for _ in range(self._writes):
            yield from self._driver.write(self._driver.weights_v)
        yield from self._driver.enter_lesson()
        yield from self._driver.leave_lesson()

    # Leaks

    def _leaks(self, holds: list[int]) -> Process[list[Fault]]:
        period_ns = self._whole("refresh.period")
        window_ns = period_ns or _UNREFRESHED_NS
        # What a refresh fails to put back adds up, as if the charge were older.
        age_ns = window_ns / 2 + period_ns * self._unacquired / (1 - self._unacquired)
        reading_ns = self._whole("adc.conversion_time") + self._whole("port.read_time")
        gap_ns = window_ns // _DROOP_READINGS
        if gap_ns < reading_ns:  # then each reading is in a later period, a little further on
            gap_ns += -(-reading_ns // window_ns) * window_ns
        group, margin_v, found = gap_ns // reading_ns, self._margin_v(_DROOP_READINGS), []
        for first in range(0, len(holds), group):
            chosen = holds[first : first + group]
            short_v = yield from self._shortfalls_v(chosen, period_ns, gap_ns)
            for hold, lost_v in zip(chosen, short_v.tolist(), strict=True):
                v_per_ns, least_v_per_ns = lost_v / age_ns, (lost_v - margin_v) / age_ns
                if lost_v > self._level_v / 2:  # it gets to 0 V before its refresh
                    v_per_ns, least_v_per_ns = yield from self._fast_droop(hold, window_ns)
                if least_v_per_ns > self._most_v_per_ns:
                    leakage_a = min(v_per_ns * units.NS_PER_SECOND * self._capacitance_f, 1)
                    found.append(
                        Fault(LEAKY_CAPACITOR, self._pair(hold), float(f"{leakage_a:.2g}"))
                    )
        return found

    def _shortfalls_v(self, holds: list[int], period_ns: int, gap_ns: int) -> Process[Array]:
        """Sample evenly over a period, so that it does not matter where in it the refresh falls."""
        one_round: list[_Access] = [*((MEASURE, hold, 0) for hold in holds), (PACE, 0, gap_ns)]
        stretches = []
        for volts in (self._level_v, -self._level_v):
            charging = [*self._write_all(holds, volts), (WAIT, 0, period_ns), (PACE, 0, 0)]
            stretches += [(charging, 1), (one_round, _DROOP_READINGS)]
        readings = yield from self._readings(*stretches, (self._write_all(holds, 0), 1))
        high_v, low_v = readings.reshape(2, -1, len(holds)).mean(axis=1)
        return np.asarray(self._level_v - (high_v - low_v) / 2)

    def _fast_droop(self, hold: int, window_ns: int) -> Process[tuple[float, float]]:
        """Double a wait after writing until a quarter is lost. Return the rate, and its least."""

        def volts_after(wait_ns: int) -> Process[float]:
            once = [*self._write(hold, self._level_v), (WAIT, 0, wait_ns), (MEASURE, hold, 0)]
            readings = yield from self._readings((once, _READINGS), (self._write(hold, 0), 1))
            return float(np.median(readings))  # a few meet a refresh

        start_v, wait_ns = (yield from volts_after(0)), 1
        while (lost_v := start_v - (yield from volts_after(wait_ns))) < start_v / 4:
            if 2 * wait_ns > window_ns:
                break
            wait_ns *= 2
        return lost_v / wait_ns, (lost_v - 3 * self._margin_v(_READINGS)) / wait_ns

    # Nodes

    def _open_nodes(
        self, stuck: set[tuple[int, ...]], leaky: set[tuple[int, ...]]
    ) -> Process[list[Fault]]:
        """An input and the bias have no amplifier, and so no node."""
        driver, harness, real = self._driver, self._harness, self._real
        range_v, per_decade_v = driver.full_scale, real("neuron.gain_control")
        control_v = per_decade_v * math.log10(1 / (range_v * real("neuron.gain")))
        control_v = min(max(control_v, -range_v), range_v)
        gain_per_v = real("neuron.gain") * 10 ** (control_v / per_decade_v)
        yield from driver.play_each(self._write(harness.gain_port, control_v))
        found, untested = [], []
        for neuron in range(len(driver.network.inputs), driver.network.bias):
            if (neuron,) in stuck:
                continue
            pairs = {h: self._pair(h) for h in np.flatnonzero(harness.targets == neuron).tolist()}
            holds = [
                hold
                for hold, pair in pairs.items()
                if harness.feeds[hold] == pair[1] != neuron  # not an Elman copy, nor itself
                and not {pair, pair[1:]} & (stuck | leaky)
            ][:_DRIVING_LINKS]
            pushes = sum({pair, pair[1:]} <= stuck for pair in pairs.values())
            offset_v = pushes * range_v + SIGMAS * math.hypot(
                real("mismatch.neuron_offset"), real("mismatch.synapse_offset") * len(pairs) ** 0.5
            )
            drive_v = self._least_drive_v(len(holds))
            least_v = range_v * least_swing(gain_per_v * drive_v, gain_per_v * offset_v) / 2
            swing_v = yield from self._node_swing_v(neuron, holds)
            if swing_v > self._margin_v(_READINGS):
                continue
            if least_v > swing_v + self._margin_v(_READINGS):
                found.append(Fault(OPEN_NODE, (neuron,)))
            else:
                untested.append(neuron)
        self.warnings += untested_nodes(untested)
        return found

    @property
    def _settling_ns(self) -> int:
        slow = self._driver.network.connect == "continuous"
        lag_ns = self._whole("neuron.continuous_time" if slow else "neuron.settling_time")
        slewing_ns = 2 * self._driver.full_scale / self._real("neuron.slew") * units.NS_PER_SECOND
        return _TIME_CONSTANTS * lag_ns + int(slewing_ns)

    def _least_drive_v(self, links: int) -> float:
        range_v, names = (
            self._driver.full_scale,
            ("port.write_time", "dac.settling_time", "capacitor.acquisition_time"),
        )
        held_ns = self._settling_ns + 2 * links * self._writes * sum(map(self._whole, names))
        lost_v = self._most_v_per_ns * held_ns + converter_step_v(self._driver.settings, "dac")
        gains = least_drive(links, self._real("mismatch.synapse_gain"))
        return gains * max(range_v - lost_v, 0) ** 2 / range_v

    def _node_swing_v(self, neuron: int, holds: list[int]) -> Process[float]:
        """Return half the neuron's swing, with these weights at each rail and their inputs high."""
        range_v = self._driver.full_scale
        ports = [self._harness.port(self._pair(hold)[1]) for hold in holds]
        stretches: list[tuple[list[_Access], int]] = [([(SWITCH, neuron, 0)], 1)]
        for volts in (range_v, -range_v):
            once = self._write_all(ports, range_v) + self._write_all(holds, volts)
            stretches += [([*once, (WAIT, 0, self._settling_ns), (CONVERT, neuron, 0)], _READINGS)]
        stretches += [([(SWITCH, neuron, 1), *self._write_all(ports + holds, 0)], 1)]
        high_v, low_v = (yield from self._readings(*stretches)).reshape(2, -1).mean(axis=1)
        return float(high_v - low_v) / 2
