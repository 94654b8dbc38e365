"""The bring-up test of one or many learning chips.

Lines      GPIB's are driven both ways and sensed; VME's carry the generator's echo word
Chips      each is read, and a dead one gives a bus error
Nodes      the odd neurons drive the even ones up, down and up again; then the other way round
Synapses   the largest weight of each sign is written and read back
Neurons    each is clamped both ways and read

Nodes come before synapses and neurons, so whatever kept a node still has been found by the end.
"""

import contextlib
import math

import numpy as np

from chipsim import units
from chipsim.bus import registers
from chipsim.bus.clock import Process
from chipsim.bus.gpib import Gpib
from chipsim.bus.registers import CLAMPS, GENERATOR, PLAY, PROGRAM, STATUS, SYNAPSES
from chipsim.control import chip_synapses
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.selftest import SIGMAS, SelfTest, least_drive, least_swing, untested_nodes
from chipsim.errors import BusError, BusHeldError
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import RAMP
from chipsim.spec.chips import TILE_NEURONS, Chip, chip_name
from chipsim.spec.faults import (
    DATA_LINES,
    DEAD_CHIP,
    OPEN_NODE,
    STUCK_LINE,
    STUCK_NEURON,
    STUCK_SYNAPSE,
    Fault,
)
from chipsim.spec.layout import node_slowdown

_TIME_CONSTANTS = 8
_GAIN_DECADES = 12  # further than the gain control ever has to go


class ChipSelfTest(SelfTest):
    def __init__(self, driver: ChipDriver) -> None:
        super().__init__()
        self._driver, self._bus, self._settings = driver, driver.bus, driver.settings
        self._neurons = np.arange(driver.neurons)
        self._saved: dict[Chip, bytes] = {}
        self._live: list[Chip] = []
        self._has_begun = False

    def _survey(self) -> Process[list[Fault]]:
        lines = yield from self._stuck_lines()
        dead = []
        # On VME an address has lines of its own, so a chip still answers with bad data lines.
        if all(fault.line in DATA_LINES["vme"] for fault in lines):
            for chip in self._driver.layout.chips:
                try:
                    yield from self._bus.read(chip_name(*chip), SYNAPSES)
                except BusError:
                    dead.append(Fault(DEAD_CHIP, chip))
        return lines + dead

    def _stuck_lines(self) -> Process[list[Fault]]:
        try:
            low, high = (yield from self._drive_lines(0)), (yield from self._drive_lines(1))
        except BusError as error:  # the generator itself cannot die
            return [Fault(STUCK_LINE, value=int(isinstance(error, BusHeldError)), line="vme.dtack")]
        return [Fault(STUCK_LINE, value=low[n], line=n) for n in low if low[n] == high[n]]

    def _drive_lines(self, level: int) -> Process[dict[str, int]]:
        if isinstance(self._bus, Gpib):
            return (yield from self._bus.sense(level))
        yield from self._bus.write(GENERATOR, STATUS, STATUS.word.pack(echo=0xFFFF * level))
        echo = STATUS.word.unpack((yield from self._bus.read(GENERATOR, STATUS)))["echo"]
        return {line: echo >> bit & 1 for bit, line in enumerate(DATA_LINES["vme"])}

    def _examine(self, known: list[Fault]) -> Process[list[Fault]]:
        if any(fault.kind == STUCK_LINE for fault in known):
            self.warnings.append("synapses, neurons and nodes cannot be tested over a broken bus")
            return []
        dead = {fault.parts for fault in known}
        self._live = [chip for chip in self._driver.layout.chips if chip not in dead]
        try:
            return (yield from self._examine_chips())
        except BusError:  # something broke just now, and the next survey names it
            return []

    def _examine_chips(self) -> Process[list[Fault]]:
        self._has_begun = True
        self._driver.forget_generator()
        yield from self._bus.write(GENERATOR, PLAY, PLAY.word.pack(hold=1))
        for chip in self._live:
            if chip not in self._saved:
                self._saved[chip] = yield from self._read_words(chip)
        yield from self._write_synapses(negative=False)
        follows = yield from self._nodes_that_follow()
        synapses = yield from self._stuck_synapses()
        neurons = yield from self._stuck_neurons()
        return synapses + neurons + self._open_nodes(follows, synapses, neurons)

    def _restore(self) -> Process[None]:
        for chip, words in self._saved.items():
            with contextlib.suppress(BusError):
                yield from self._bus.write(chip_name(*chip), SYNAPSES, words)
        if self._has_begun:
            with contextlib.suppress(BusError):
                yield from self._clamp(self._neurons < 0, 0)
                gain = self._settings.final_gain
                yield from self._play(gain, self._slewing_ns, hold=False)

    # Synapses

    def _pairs(self, chip: Chip) -> tuple[Array, Array]:
        return chip_synapses.pairs_on(chip, self._neurons.size)

    def _read_words(self, chip: Chip) -> Process[bytes]:
        return self._bus.read(chip_name(*chip), SYNAPSES, max(self._pairs(chip)[0].size, 1))

    def _write_synapses(self, negative: bool) -> Process[None]:
        """Only those between an odd and an even neuron conduct."""
        for chip in self._live:
            rows, columns = self._pairs(chip)
            cut = (rows + columns + 1) % 2
            words = SYNAPSES.word.pack_many(
                cut_into_row=cut,
                cut_into_column=cut,
                negative=negative,
                magnitude=self._settings.max_weight,
            )
            if words:
                yield from self._bus.write(chip_name(*chip), SYNAPSES, words)

    def _stuck_synapses(self) -> Process[list[Fault]]:
        stuck: dict[tuple[int, int], int] = {}
        for sign in (1, -1):
            if sign < 0:
                yield from self._write_synapses(negative=True)
            for chip in self._live:
                rows, columns = self._pairs(chip)
                fields = SYNAPSES.word.unpack_many((yield from self._read_words(chip)))
                weights = (fields["magnitude"] * (1 - 2 * fields["negative"]))[: rows.size]
                for k in np.flatnonzero(weights != sign * self._settings.max_weight):
                    stuck[int(rows[k]), int(columns[k])] = int(weights[k])
        return [Fault(STUCK_SYNAPSE, pair, weight) for pair, weight in sorted(stuck.items())]

    # Neurons

    @property
    def _is_live(self) -> Array:
        return np.isin(self._neurons // TILE_NEURONS, [a for a, b in self._live if a == b])

    def _clamp(self, chosen: Array, level: int) -> Process[None]:
        """Clamp the chosen neurons, and release the others."""
        code = level * registers.generator_full_scale(self._settings.whole("generator.bits"))
        for chip in (a for a, b in self._live if a == b):
            clamped = chosen[chip * TILE_NEURONS :][:TILE_NEURONS]
            words = CLAMPS.word.pack_many(clamped=clamped, code=code)
            yield from self._bus.write(chip_name(chip, chip), CLAMPS, words)

    def _stuck_neurons(self) -> Process[list[Fault]]:
        stuck: dict[int, float] = {}
        for level in (1, -1):
            yield from self._clamp(self._neurons >= 0, level)
            states = yield from self._driver.read_states()
            for neuron in np.flatnonzero(self._is_live & (states != level)).tolist():
                stuck[neuron] = round(float(states[neuron]), 2) + 0.0  # never minus zero
        return [Fault(STUCK_NEURON, (neuron,), state) for neuron, state in sorted(stuck.items())]

    # Nodes

    @property
    def _slewing_ns(self) -> float:
        """The time for the gain to get anywhere, and for an anneal's noise to die."""
        real = self._settings.real
        noise_ns = real("anneal.noise") / real("chip.noise_slew") * units.NS_PER_SECOND
        return _GAIN_DECADES * real("chip.gain_slew_time") + noise_ns

    def _play(self, gain: float, duration_ns: float, hold: bool = True) -> Process[None]:
        """Let the nodes move for a time at one gain, without noise."""
        tick_ns = self._settings.tick_ns
        whole_ns = (
            math.ceil(min(duration_ns, registers.LONGEST_INSTRUCTION_NS / 2) / tick_ns) * tick_ns
        )
        word = PROGRAM.word.pack(
            operation=RAMP, duration_ns=whole_ns, start_gain=gain, end_gain=gain
        )
        yield from self._bus.write(GENERATOR, PROGRAM, word)
        yield from self._bus.write(GENERATOR, PLAY, PLAY.word.pack(end=1, passes=1, hold=hold))
        yield from self._driver.wait_ns(whole_ns)

    @property
    def _synapse_a(self) -> float:
        """The current of the largest weight from a neuron at a rail."""
        real = self._settings.real
        swing = min(real("neuron.supply") / real("synapse.linear_range"), 1)
        return real("chip.unit_current") * real("chip.full_scale_units") * swing

    @property
    def _span_a(self) -> float:
        """The gain is set to give tanh(1) for this, so that no offset saturates a neuron."""
        offset_a = SIGMAS * self._settings.real("mismatch.neuron_offset")
        return max(self._synapse_a * TILE_NEURONS / 2, offset_a)

    def _nodes_that_follow(self) -> Process[Array]:
        settings = self._settings
        gain = settings.real("neuron.reference_current") / self._span_a
        slowdown = node_slowdown(settings, max(self._driver.layout.chips_on_nodes))
        settling_ns = _TIME_CONSTANTS * settings.whole("chip.settling_time") * slowdown
        settling_ns += 2 * settings.tick_ns
        if settings.board.is_cascade:
            settling_ns += settings.whole("wiring.delay")
        yield from self._clamp(self._neurons >= 0, 0)
        yield from self._play(gain, self._slewing_ns)
        follows = np.zeros(self._neurons.size, np.bool_)
        for parity in (0, 1):
            drives, states = self._neurons % 2 == parity, []
            for level in (1, -1, 1):  # a node that only drifts cannot go both ways
                yield from self._clamp(drives, level)
                yield from self._play(gain, settling_ns)
                states.append((yield from self._driver.read_states()))
            follows |= ~drives & (states[0] > states[1]) & (states[2] > states[1])
        return follows

    def _open_nodes(
        self, follows: Array, synapses: list[Fault], neurons: list[Fault]
    ) -> list[Fault]:
        is_stuck = np.isin(self._neurons, [fault.parts[0] for fault in neurons])
        is_live, found, untested = self._is_live, [], []
        for neuron in np.flatnonzero(is_live & ~is_stuck & ~follows).tolist():
            tile = neuron // TILE_NEURONS
            joined = [a + b - tile for a, b in self._live if tile in (a, b)]
            sources = is_live & np.isin(self._neurons // TILE_NEURONS, joined)
            sources &= (self._neurons + neuron) % 2 == 1
            partners = [sum(fault.parts) - neuron for fault in synapses if neuron in fault.parts]
            is_faulty = is_stuck | np.isin(self._neurons, partners)
            if self._must_follow(
                int(np.sum(sources & ~is_faulty)), int(np.sum(sources & is_faulty))
            ):
                found.append(Fault(OPEN_NODE, (neuron,)))
            else:
                untested.append(neuron)
        self.warnings += untested_nodes(untested)
        return found

    def _must_follow(self, sound: int, faulty: int) -> bool:
        """Say whether this many sound inputs would show, with the faulty ones against them."""
        real = self._settings.real
        drive_a = self._synapse_a * (least_drive(sound, real("mismatch.synapse_gain")) - faulty)
        offset_a = SIGMAS * real("mismatch.neuron_offset")
        step = 1 / registers.analyzer_full_scale(self._settings.whole("analyzer.bits"))
        swing = least_swing(
            drive_a / self._span_a, (offset_a + faulty * self._synapse_a) / self._span_a
        )
        return drive_a > offset_a or swing > step
