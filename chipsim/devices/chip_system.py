"""Chips, data generator and data analyzer together, and how they catch up with the present."""

from collections.abc import Iterable, Sequence

import numpy as np
import simpy

from chipsim.bus.bus import Device
from chipsim.bus.registers import ANALYZER, GENERATOR, PLAY
from chipsim.bus.rounds import Rounds
from chipsim.devices import chip_faults
from chipsim.devices.analyzer import DataAnalyzer
from chipsim.devices.chip_array import ChipArray
from chipsim.devices.chip_port import WORD_ORDER, ChipPort, synapse_fields
from chipsim.devices.chip_signals import ChipSignals
from chipsim.devices.generator import DataGenerator
from chipsim.devices.hardware import Hardware
from chipsim.kernels import chip_probes, rewrites, sequencer
from chipsim.kernels.compiler import Array
from chipsim.spec.chips import chip_name
from chipsim.spec.faults import Fault
from chipsim.spec.layout import Layout
from chipsim.spec.settings import Settings
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

_BLOCK_TICKS_A_CALL = 1_000_000  # some tens of milliseconds, so that Ctrl-C is heard
_CHANGES_A_CALL = 32_768
_TICKS_BETWEEN_LOOKS = 64  # at whether an idle array has come back to an earlier state


class ChipSystem(Hardware):
    STATE = ("array", "generator", "analyzer", "time_ns")

    def __init__(
        self, env: simpy.Environment, settings: Settings, layout: Layout, seed: int, die: int
    ) -> None:
        self._env = env
        self._tick_ns = settings.whole("chip.tick")
        self.time_ns = 0
        self.array = array = ChipArray(settings, layout, seed, die)
        self.generator = generator = DataGenerator(array, settings, self.catch_up)
        self.analyzer = DataAnalyzer(array, settings, self.catch_up)
        ports = {chip_name(*chip): ChipPort(array, *chip, self.catch_up) for chip in layout.chips}
        self._blocks_of_chip = np.array([port.blocks for port in ports.values()])
        self.devices: dict[str, Device] = {
            **ports,
            GENERATOR: generator,
            ANALYZER: self.analyzer,
        }
        self._machine = (
            array.cores,
            array.tiles,
            array.blocks,
            array.synapses,
            array.history,
            generator.program,
            generator.channels,
            generator.memory,
            generator.playlist,
            self.analyzer.captures,
        )
        self._signals = ChipSignals(array, str(settings.value("bus.kind")))
        self._recorder: Recorder | None = None
        self._changes_seen = 0
        self._remaining, self._is_held = array.cores["remaining"].item, array.cores["hold"].item
        self._program_ticks = generator.program["ticks"]
        self._most_ticks = max(1, _BLOCK_TICKS_A_CALL // array.blocks.size)
        sequencer.advance(
            *self._machine, array.history.shape[1]
        )  # the neurons' outputs at power-on

    def configure(self, settings: Settings) -> None:
        self.catch_up()
        self.array.configure(settings)

    def inject(self, fault: Fault) -> None:
        self.catch_up()
        chip_faults.inject(self.array, fault)

    def cut_burst(self) -> None:
        self.catch_up()
        core = self.array.core
        # Between patterns the controls are already at rest, unless the program was garbled.
        core["remaining"] = core["begun"] = core["noise_target"] = 0
        core["gain_ratio"] = core["noise_ratio"] = 1

    def catch_up(self) -> None:
        self._run_until(int(self._env.now))

    def start_at(self, time_ns: int, play: bytes) -> None:
        """Take a word of PLAY that was written at this time, with no access since."""
        self._run_until(time_ns)
        sequencer.start(self.array.cores, *self.generator.command(play))

    def _run_until(self, time_ns: int) -> None:
        while (ticks := (time_ns - self.time_ns) // self._tick_ns) > 0:
            if self._remaining():
                self._advance(min(ticks, self._most_ticks))
            elif self._is_held():
                self._record_present()
                self.time_ns += ticks * self._tick_ns
            else:
                self._run_free(ticks)

    def can_take(self, rounds: Rounds) -> bool:
        """Say whether the nodes will be held but for each round's wait, and every chip answers."""
        self.catch_up()
        is_at_rest = self._is_held() and not self._remaining()
        if self._recorder or not is_at_rest or self.generator.is_unacknowledged:
            return False
        play = PLAY.word.unpack(rounds.play)
        ticks = play["passes"] * sum(self._program_ticks[play["first"] : play["end"]].tolist())
        return bool(
            play["hold"] and ticks * self._tick_ns == rounds.wait_ns and ticks <= self._most_ticks
        )

    def take(self, messages: Array, words: bytes, rounds: Rounds) -> bytes:
        """Play rounds that `can_take` has passed, and return their captures."""
        readings = np.empty((rounds.measured, rounds.outputs), np.int8)
        ticks, end = rounds.wait_ns // self._tick_ns, rounds.measured + 1
        sent = messages, synapse_fields(words), self.generator.command(rounds.play)
        stride = self._most_ticks // max(ticks, 1)
        for first in range(0, end, stride):
            rewrites.play_rounds(
                *self._machine,
                self._blocks_of_chip,
                WORD_ORDER,
                *sent,
                ticks,
                readings,
                first,
                min(first + stride, end),
            )
        return readings.tobytes()

    def _run_free(self, ticks: int) -> None:
        """Run idle ticks. Once the state repeats, at rest or oscillating, skip whole periods.

        This is Brent's cycle search. Skipping is exact, so it cannot change a result.
        """
        array = self.array
        end_ns = self.time_ns + ticks * self._tick_ns
        stride = _TICKS_BETWEEN_LOOKS * array.history.shape[1]
        earlier, earlier_ns, patience_ns = None, self.time_ns, 0
        while self.time_ns < end_ns:
            self._advance(min(stride, (end_ns - self.time_ns) // self._tick_ns))
            state = (
                array.cores.tobytes(),
                array.tiles.tobytes(),
                array.history.tobytes(),
                self._changes_seen,
            )
            period_ns = self.time_ns - earlier_ns
            if state == earlier:
                self.time_ns = end_ns - (end_ns - self.time_ns) % period_ns
            elif period_ns > patience_ns:
                earlier, earlier_ns, patience_ns = state, self.time_ns, period_ns * 3 // 2

    def _advance(self, ticks: int) -> None:
        if self._recorder is None:
            self.time_ns += self._tick_ns * sequencer.advance(*self._machine, ticks)
            return
        done, filled = chip_probes.advance_watched(
            *self._machine, ticks, self._probes, self._values, self._weight_count, self._changes
        )
        offsets, ids, values = self._changes[:filled].T
        self._recorder.add(self.time_ns + self._tick_ns * offsets.astype(np.int64), ids, values)
        self._changes_seen += filled
        self.time_ns += self._tick_ns * done
        self._recorder.flush(self.time_ns)

    def _read(self, probes: Array) -> Array:
        array, values = self.array, np.empty(probes.size)
        chip_probes.read_probes(
            array.cores,
            array.tiles,
            array.blocks,
            array.synapses,
            self.generator.program,
            probes,
            values,
        )
        return values

    def _record_present(self) -> None:
        if self._recorder is not None:
            self._probes["last"] = values = self._read(self._probes)
            self._recorder.add(np.full(values.size, self.time_ns), self._probes["signal"], values)

    def watch(self, recorder: Recorder | None) -> None:
        self._record_present()
        self._recorder = recorder
        if recorder is not None:
            self._probes = self._signals.table(recorder.ids)
            self._values = np.empty(self._probes.size)
            self._weight_count = int(np.sum(self._probes["kind"] == chip_probes.WEIGHT))
            self._changes = np.empty((_CHANGES_A_CALL + self._probes.size, 3))

    def probe(self, name: str) -> float | None:
        self.catch_up()
        values = self._read(self._signals.table({name: 0}))
        return float(values[0]) if values.size else None

    def scopes(self) -> Iterable[str]:
        return self._signals.scopes

    def signals(self, scope: str) -> Sequence[Signal]:
        return self._signals.signals(scope)

    def default_signals(self, placement: Array, links: Array) -> list[str]:
        return self._signals.of_network(placement, links)
