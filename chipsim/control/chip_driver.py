"""The driver of the learning chips. It reaches them only through the bus."""

import functools
from typing import ClassVar

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import RegisterBus
from chipsim.bus.clock import Process
from chipsim.bus.registers import ANALYZER, GENERATOR
from chipsim.bus.rounds import RoundsPlayer
from chipsim.control import chip_synapses
from chipsim.control.driver import refuse_weights
from chipsim.control.microcode import Microcode, assemble
from chipsim.control.program import Program
from chipsim.control.program_memory import ProgramMemory
from chipsim.control.whole_weights import WholeWeights
from chipsim.errors import BusError
from chipsim.kernels.compiler import Array
from chipsim.spec.chips import TILE_NEURONS, Chip, chip_name
from chipsim.spec.layout import Layout, chips_needed
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings

_NO_ROW = -1


class ChipDriver(WholeWeights):
    STEPS = tuple("12345678")
    # Its notes of what the hardware holds: they decide what is sent, and so the hardware time.
    STATE: ClassVar[tuple[str, ...]] = (
        "_in_lesson",
        "_touched",
        "_task_sent",
        "_row_sent",
        "_programs",
    )

    def __init__(
        self, bus: RegisterBus, player: RoundsPlayer, settings: Settings, layout: Layout
    ) -> None:
        super().__init__(bus.env, settings, layout.neurons)
        self.bus, self._player, self.layout = bus, player, layout
        self.burst_length = settings.whole("generator.burst")
        self._clamp_scale = registers.generator_full_scale(settings.whole("generator.bits"))
        self._reading_scale = registers.analyzer_full_scale(settings.whole("analyzer.bits"))
        self._linear_share = min(
            settings.real("synapse.linear_range") / settings.real("neuron.supply"), 1
        )
        self._in_lesson = False  # the nodes are held between steps, and the clamps are the lesson's
        self._touched = np.zeros((layout.tiles,) * 2, np.bool_)  # chips that may need clearing
        self._needed: list[Chip] = []
        self._fan_in = 1
        self._task_sent = False
        self._row_sent = _NO_ROW  # of a table too long for the generator
        self._programs = ProgramMemory(bus)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._microcode: dict[Program, Microcode] = {}

    def attach(self, lesson: Lesson) -> None:
        super().attach(lesson)
        self._task_sent, self._row_sent = False, _NO_ROW
        network = lesson.network
        self._needed = sorted(chips_needed(network, self.placement))
        self._fan_in = int(network.links[network.layers[0] : network.bias].sum(axis=1).max())
        self.configure(self.settings)

    def place(self, network: Network) -> Array:
        return self.layout.place(network)

    # Weights

    def load_network(self, weights: Array) -> Process[None]:
        self._in_lesson = False
        yield from self._enter_lesson()
        places = np.ix_(self.placement, self.placement)
        placed = np.zeros((self.neurons, self.neurons), np.int16)
        conducts = np.zeros(placed.shape, np.bool_)
        placed[places] = np.where(weights != 0, weights, weights.T)
        conducts[places] = self.lesson.network.links
        yield from chip_synapses.write(self.bus, self._in_use(), placed, conducts)
        yield from self.bus.write(GENERATOR, registers.COUNTERS, registers.COUNTERS.word.pack())
        if self.lesson.network.two_way:
            yield from self._send_program(self.program)

    def _write_weights(self, weights: Array, links: Array) -> Process[None]:
        shared, conducts = self._as_synapses(weights, links)
        tiles = np.arange(len(weights)) // TILE_NEURONS
        fitted = np.zeros(self._touched.shape, np.bool_)
        fitted[*np.transpose(self.layout.chips)] = True
        is_empty = ~(fitted | fitted.T)[np.ix_(tiles, tiles)]
        refuse_weights(
            is_empty & (weights != 0), weights, "but its synapse chip is not fitted; make it 0"
        )
        rows = tiles.max(initial=0) + 1
        self._touched[:rows] |= fitted[:rows]
        writing = chip_synapses.write(self.bus, self.layout.chips, shared, conducts)
        return self._held(writing) if tiles.any() and not self._in_lesson else writing

    def _held(self, process: Process[None]) -> Process[None]:
        """Hold the nodes meanwhile, so that the network does not run on half of its weights."""
        play = functools.partial(self.bus.write, GENERATOR, registers.PLAY)
        yield from play(registers.PLAY.word.pack(hold=1))
        try:
            yield from process
        except BusError:
            yield from play(registers.PLAY.word.pack())
            raise
        yield from play(registers.PLAY.word.pack())

    def _in_use(self) -> list[Chip]:
        """Return the chips that the lesson needs, and any that were used before."""
        self._touched[*np.transpose(self._needed)] = True
        return [(a, b) for a, b in np.argwhere(self._touched).tolist()]

    def network_weights(self) -> Process[Array]:
        weights = yield from chip_synapses.read(self.bus, self._needed, self.neurons)
        return np.asarray(weights[np.ix_(self.placement, self.placement)])

    def read_weights(self) -> Process[Array]:
        return chip_synapses.read(self.bus, self.layout.chips, self.neurons)

    # Neurons

    def _set_clamps(self, neurons: Array, levels: Array | None) -> Process[None]:
        yield from self.leave_lesson()
        order = np.argsort(neurons)
        clamped = np.full(neurons.size, levels is not None)
        yield from self._write_clamps(
            neurons[order], clamped, 0 * order if levels is None else levels[order]
        )

    def _write_clamps(self, neurons: Array, clamped: Array, levels: Array) -> Process[None]:
        """Send one message for each run of neighbours on a chip."""
        breaks = np.flatnonzero((np.diff(neurons) > 1) | (neurons[1:] % TILE_NEURONS == 0)) + 1
        for run in np.split(np.arange(neurons.size), breaks) if neurons.size else ():
            chip, lane = divmod(int(neurons[run[0]]), TILE_NEURONS)
            words = registers.CLAMPS.word.pack_many(
                clamped=clamped[run], code=self._codes(levels[run])
            )
            self._touched[chip, chip] = True
            yield from self.bus.write(chip_name(chip, chip), registers.CLAMPS, words, lane)

    def _codes(self, levels: Array) -> Array:
        return np.asarray(np.rint(levels * self._clamp_scale))

    def read_states(self) -> Process[Array]:
        return self._read_levels(registers.STATES, self.neurons)

    def collect(self, count: int) -> Process[Array]:
        levels = yield from self._read_levels(
            registers.CAPTURES, count * self.lesson.network.layers[-1]
        )
        return levels.reshape(count, -1)

    def _read_levels(self, register: registers.Register, count: int) -> Process[Array]:
        return self._levels(register, (yield from self.bus.read(ANALYZER, register, count)))

    def _levels(self, register: registers.Register, data: bytes) -> Array:
        return (register.word.unpack_many(data)["code"] + 0.5) / self._reading_scale

    # The data generator

    def _enter_lesson(self) -> Process[None]:
        network = self.lesson.network
        if not self._in_lesson:
            self._in_lesson = True
            yield from self._start(self._play_word(0, 0, passes=0))
            neurons = np.arange(self.neurons)
            neurons = neurons[
                np.isin(neurons // TILE_NEURONS, [a for a, b in self._in_use() if a == b])
            ]
            is_bias = neurons == self.placement[network.bias]
            yield from self._write_clamps(neurons, is_bias, is_bias)
        if not self._task_sent:
            self._task_sent = True
            shape = registers.FORMAT.word.pack(
                by_largest=self.lesson.task.labels is not None,
                inputs=len(network.inputs),
                outputs=len(network.outputs),
            )
            channels = self.placement[[*network.inputs, *network.outputs]]
            yield from self.bus.write(GENERATOR, registers.FORMAT, shape)
            yield from self.bus.write(
                GENERATOR, registers.CHANNELS, registers.CHANNELS.word.pack_many(neuron=channels)
            )
            if self._table_fits:
                yield from self._send_patterns(np.arange(len(self.lesson.task.inputs)))

    def leave_lesson(self) -> Process[None]:
        if self._in_lesson:
            self._in_lesson = False
            yield from self._play_once(self.program[0:1])

    def forget_generator(self) -> None:
        """Note that someone else has set the clamps and used the generator's program memory."""
        self._in_lesson = False
        self._programs.forget()

    @property
    def _table_fits(self) -> bool:
        return len(self.lesson.task.inputs) <= self.burst_length

    def _send_patterns(self, rows: Array) -> Process[None]:
        task = self.lesson.task
        # Digital inputs go to the rails. Analog ones must stay where the synapses are linear.
        inputs = self.inputs(task, rows) * np.where(task.digital, 1, self._linear_share)
        codes = self._codes(np.hstack([inputs, task.targets[rows]]))
        self._row_sent = _NO_ROW
        return self.bus.write(
            GENERATOR, registers.PATTERNS, registers.PATTERNS.word.pack_many(code=codes)
        )

    def _assembled(self, program: Program) -> Microcode:
        if (microcode := self._microcode.get(program)) is None:
            microcode = self._microcode[program] = assemble(
                program, self.settings, self._fan_in, max(self.layout.chips_on_nodes)
            )
        return microcode

    def _send_program(self, program: Program) -> Process[tuple[int, int]]:
        return self._programs.find_or_send(self._assembled(program).words)

    def _play_word(
        self, first: int, end: int, passes: int, row: int = 0, listed: bool = False
    ) -> bytes:
        return registers.PLAY.word.pack(
            first=first, end=end, listed=listed, hold=self._in_lesson, passes=passes, row=row
        )

    def _start(self, play: bytes) -> Process[None]:
        return self.bus.write(GENERATOR, registers.PLAY, play)

    def _ready(self, microcode: Microcode, row: int | None) -> Process[bytes]:
        """Send whatever one pass lacks, and return the word that starts it."""
        if row is not None:
            yield from self._enter_lesson()
            if not self._table_fits:
                if row != self._row_sent:
                    yield from self._send_patterns(np.array([row]))
                self._row_sent, row = row, 0
        first, end = yield from self._programs.find_or_send(microcode.words)
        return self._play_word(first, end, 1, row or 0)

    def _play_once(self, program: Program, row: int | None = None) -> Process[None]:
        microcode = self._assembled(program)
        play = yield from self._ready(microcode, row)
        yield from self._player.start_and_wait(play, microcode.duration_ns)
        self.ledger.charge_all(microcode.ns_by_step)

    def play_burst(
        self, program: Program, rows: Array, done: int, count: int, deadline_ns: int
    ) -> Process[int]:
        if not done:
            yield from self._enter_lesson()
            yield from self._check_chips()
            if not self._table_fits:
                yield from self._send_patterns(rows)
            playlist = registers.PLAYLIST.word.pack_many(
                row=rows if self._table_fits else np.arange(rows.size)
            )
            yield from self.bus.write(GENERATOR, registers.PLAYLIST, playlist)
            first, end = yield from self._send_program(program)
            yield from self._start(self._play_word(first, end, passes=rows.size, listed=True))
        microcode = self._assembled(program)
        until_deadline = -((int(self.env.now) - deadline_ns) // microcode.duration_ns)
        count = min(count, max(until_deadline, 1))
        yield self.env.timeout(microcode.duration_ns * count)
        self.ledger.charge_all(microcode.ns_by_step, count)
        return count

    def _check_chips(self) -> Process[None]:
        """If some chip is not acknowledging the strobes, call on each: the bus error names it."""
        if self.layout.is_cascade or self.bus.is_requested_by(GENERATOR):
            status = yield from self.bus.read(GENERATOR, registers.STATUS)
            for chip in (
                self._needed if registers.STATUS.word.unpack(status)["unacknowledged"] else ()
            ):
                yield from self.bus.read(chip_name(*chip), registers.SYNAPSES)
