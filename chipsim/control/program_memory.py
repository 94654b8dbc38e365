"""The driver's notes of what the data generator's program memory holds."""

import numpy as np

from chipsim.bus.bus import RegisterBus
from chipsim.bus.clock import Process
from chipsim.bus.registers import GENERATOR, PROGRAM, PROGRAM_WORDS
from chipsim.state import Stateful


class ProgramMemory(Stateful):
    STATE = ("_sent", "_bytes")

    def __init__(self, bus: RegisterBus) -> None:
        self._bus = bus
        self._sent = np.zeros(PROGRAM_WORDS * PROGRAM.word.size, np.uint8)
        self._bytes = 0
        self._places: dict[bytes, tuple[int, int]] = {}

    def forget(self) -> None:
        self._bytes = 0
        self._places.clear()

    def find_or_send(self, words: bytes) -> Process[tuple[int, int]]:
        """Return where the generator holds some words. One step is found inside its program."""
        if words not in self._places:
            held, size = self._sent[: self._bytes].tobytes(), PROGRAM.word.size
            at = next((at for at in range(0, len(held), size) if held.startswith(words, at)), None)
            if at is None:
                if self._bytes + len(words) > self._sent.size:
                    self.forget()
                at, self._bytes = self._bytes, self._bytes + len(words)
                self._sent[at : self._bytes] = np.frombuffer(words, np.uint8)
                yield from self._bus.write(GENERATOR, PROGRAM, words, at // size)
            self._places[words] = at // size, (at + len(words)) // size
        return self._places[words]
