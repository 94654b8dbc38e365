"""The data generator: it plays a stored program and patterns on the chips, without its host.

FORMAT     how many input and output columns a pattern has, and how an answer is judged
CHANNELS   the neuron that each column clamps
PATTERNS   generator.burst rows of clamp codes
PLAYLIST   the rows of a burst, in order
PROGRAM    instructions. Each acts, and then lasts its duration; a ramp is geometric.
PLAY       plays words `first` to `end` of the program `passes` times, on `row` or on the playlist.
           With `hold`, the chips' nodes are frozen from the end until the next PLAY.
COUNTERS   patterns presented, for traces; and adjustments, which time the weight decay
"""

from collections.abc import Callable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.registers import Register
from chipsim.devices.chip_array import ChipArray
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import INSTRUCTION
from chipsim.spec.settings import Settings
from chipsim.state import Stateful


class DataGenerator(Stateful):
    STATE = ("program", "channels", "memory", "playlist")

    def __init__(
        self, array: ChipArray, settings: Settings, before_access: Callable[[], None]
    ) -> None:
        self._array, self._before_access = array, before_access
        self._tick_ns = settings.whole("chip.tick")
        burst = settings.whole("generator.burst")
        self.program = np.zeros(registers.PROGRAM_WORDS + 1, INSTRUCTION)
        self.channels = np.zeros(array.layout.neurons, np.int64)
        self.memory = np.zeros(burst * array.layout.neurons, np.int8)
        self.playlist = np.zeros(burst, np.int64)
        self._memories: dict[Register, Array] = {
            registers.CHANNELS: self.channels,
            registers.PATTERNS: self.memory,
            registers.PLAYLIST: self.playlist,
        }

    def write(self, register: Register, index: int, data: bytes) -> None:
        self._before_access()
        core, word = self._array.core, register.word
        if register is registers.PLAY:
            play = word.unpack(data)
            core["first"] = core["counter"] = play["first"]
            core["end"], core["remaining"], core["row"] = play["end"], play["passes"], play["row"]
            core["listed"], core["hold"] = play["listed"], play["hold"]
            core["position"] = core["finished"] = core["begun"] = core["elapsed_ticks"] = 0
        elif register is registers.PROGRAM:
            for k in range(len(data) // word.size):
                self._store_instruction(index + k, word.unpack(data[k * word.size :][: word.size]))
        elif register in self._memories:
            (values,) = word.unpack_many(data).values()
            self._memories[register][index : index + values.size] = values
        else:
            for name, value in word.unpack(data).items():
                core[name] = value

    def _store_instruction(self, address: int, word: dict[str, float]) -> None:
        ticks = word["duration_ns"] // self._tick_ns

        def ratio(start: float, end: float) -> float:
            return float((end / start) ** (1 / ticks)) if start and ticks else 1.0

        self.program[address] = (
            word["operation"],
            word["step"],
            word["operand"],
            ticks,
            word["start_gain"],
            ratio(word["start_gain"], word["end_gain"]),
            word["start_noise_a"] / self._array.reference_a,
            ratio(word["start_noise_a"], word["end_noise_a"]),
        )

    def read(self, register: Register, index: int, count: int) -> bytes:
        """Read COUNTERS; the memories cannot be read back."""
        self._before_access()
        return register.word.pack(
            **{name: int(self._array.core[name]) for name in register.word.fields}
        )
