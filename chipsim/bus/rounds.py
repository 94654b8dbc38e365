"""Rounds of measurement on the chips: rewrite some synapses, start the generator, wait, and read.

Perturbation makes thousands of these for one pattern. While the nodes are held and nothing watches
or interferes, only their order and their total time matter, so the rack takes them in one call.
Otherwise they cross the bus one message at a time, to the same effect.
"""

from typing import NamedTuple, Protocol

import numpy as np

from chipsim.bus.bus import RegisterBus
from chipsim.bus.clock import Process
from chipsim.bus.registers import ANALYZER, CAPTURES, GENERATOR, PLAY, SYNAPSES
from chipsim.kernels.compiler import Array
from chipsim.kernels.rewrites import CHIP, COUNT, INDEX
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.settings import Settings


class Rounds(NamedTuple):
    """What each of `measured` rounds does after its rewrites. One more round only rewrites."""

    measured: int = 0
    play: bytes = PLAY.word.pack(hold=1)
    wait_ns: int = 0
    outputs: int = 1


class Rack(Protocol):
    def can_take(self, rounds: Rounds) -> bool: ...

    def take(self, rewrites: Array, words: bytes, rounds: Rounds) -> bytes: ...

    def start_at(self, time_ns: int, play: bytes) -> None: ...


class RoundsPlayer:
    def __init__(self, bus: RegisterBus, rack: Rack) -> None:
        self._bus, self._rack = bus, rack
        self._devices = list(bus.devices)
        self._timed_for: Settings | None = None

    def _follow_settings(self) -> None:
        """Forget the messages' times if the bus has other settings now."""
        bus = self._bus
        if self._timed_for is not bus.settings:
            self._timed_for, self._play_ns = bus.settings, bus.write_ns(GENERATOR, PLAY, 1, 0)
            # By first word and count, and filled in as they occur.
            self._rewrite_ns = np.zeros((TILE_NEURONS**2, TILE_NEURONS**2 + 1), np.int64)

    def start_and_wait(self, play: bytes, wait_ns: int) -> Process[None]:
        """Write PLAY and wait: as one event, if nothing can come between."""
        bus, env = self._bus, self._bus.env
        yield from env.give_way()
        self._follow_settings()
        written_ns = int(env.now) + self._play_ns
        if bus.is_undisturbed() and written_ns + wait_ns < env.peek():
            bus.free_ns = written_ns
            yield env.timeout(self._play_ns + wait_ns)
            self._rack.start_at(written_ns, play)
        else:
            yield from bus.write(GENERATOR, PLAY, play)
            yield env.timeout(wait_ns)

    def play(self, rewrites: Array, words: bytes, rounds: Rounds) -> Process[bytes]:
        """Return every round's captures. `kernels.rewrites` describes the messages."""
        bus, chips = self._bus, rewrites[:, CHIP]
        yield from bus.env.give_way()
        if bus.is_undisturbed() and self._rack.can_take(rounds):
            duration_ns = self._duration_ns(rewrites, rounds) + bus.selecting_ns(chips)
            if bus.env.now + duration_ns < bus.env.peek():
                yield bus.hold(duration_ns, chips)
                return self._rack.take(rewrites, words, rounds)
        return (yield from self._one_by_one(rewrites, words, rounds))

    def _one_by_one(self, rewrites: Array, words: bytes, rounds: Rounds) -> Process[bytes]:
        bus, size, captures = self._bus, SYNAPSES.word.size, []
        waiting = rewrites.tolist()[::-1]
        for round_ in range(rounds.measured + 1):
            while waiting and waiting[-1][0] == round_:
                _, chip, index, count, first = waiting.pop()
                data = words[first * size : (first + count) * size]
                yield from bus.write(self._devices[chip], SYNAPSES, data, index)
            if round_ < rounds.measured:
                yield from self.start_and_wait(rounds.play, rounds.wait_ns)
                captures.append((yield from bus.read(ANALYZER, CAPTURES, rounds.outputs)))
        return b"".join(captures)

    def _duration_ns(self, rewrites: Array, rounds: Rounds) -> int:
        bus = self._bus
        self._follow_settings()
        # Every chip's registers lie alike, so the time is the same on each.
        indices, counts = rewrites[:, INDEX], rewrites[:, COUNT]
        rewriting_ns = self._rewrite_ns[indices, counts].tolist()
        if 0 in rewriting_ns:
            for index, count in set(zip(indices.tolist(), counts.tolist(), strict=True)):
                self._rewrite_ns[index, count] = bus.write_ns(
                    self._devices[0], SYNAPSES, count, index
                )
            return self._duration_ns(rewrites, rounds)
        reading_ns = bus.read_ns(ANALYZER, CAPTURES, rounds.outputs, 0)
        return int(sum(rewriting_ns)) + rounds.measured * (
            self._play_ns + rounds.wait_ns + reading_ns
        )
