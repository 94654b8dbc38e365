"""The data generator: it plays a stored program and patterns on the chips, without its host.

FORMAT     how many input and output columns a pattern has, and how an answer is judged
CHANNELS   the neuron that each column clamps
PATTERNS   generator.burst rows of clamp codes
PLAYLIST   the rows of a burst, in order
PROGRAM    instructions. Each acts, and then lasts its duration; a ramp is geometric.
PLAY       plays words `first` to `end` of the program `passes` times, on `row` or on the playlist.
           With `hold`, the chips' nodes are frozen from the end until the next PLAY.
COUNTERS   patterns presented, for traces; and adjustments, which time the weight decay
STATUS     whether some chip fails to acknowledge the strobes; and a word that echoes, for tests.
           A cascade's is polled. A single chip's generator requests service instead.
"""

import functools
from collections.abc import Callable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Device
from chipsim.bus.registers import Register
from chipsim.devices.chip_array import ChipArray
from chipsim.kernels import sequencer
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import INSTRUCTION
from chipsim.spec.settings import Settings
from chipsim.state import Stateful

_SINGLE_WORDS = registers.FORMAT, registers.PLAY, registers.COUNTERS, registers.STATUS
_READ_BACK = ("presented", "adjustments", "echo")
_WIDEST_CONTROL = 1e15  # far past any setting, but a number that the circuits' arithmetic survives


def _within(control: float, least: float) -> float:
    return min(control, _WIDEST_CONTROL) if control >= least else least


@functools.lru_cache(maxsize=4096)
def _command(burst: int, play: bytes) -> tuple[int, ...]:
    """Return a word of PLAY as `sequencer.start` takes it."""
    return registers.PROGRAM_WORDS, burst, *registers.PLAY.word.unpack(play).values()


class DataGenerator(Device, Stateful):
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
        self.command = functools.partial(_command, burst)
        self._memories: dict[Register, Array] = {
            registers.CHANNELS: self.channels,
            registers.PATTERNS: self.memory,
            registers.PLAYLIST: self.playlist,
        }
        self.words = {
            **{register: memory.size for register, memory in self._memories.items()},
            registers.PROGRAM: registers.PROGRAM_WORDS,
            **dict.fromkeys(_SINGLE_WORDS, 1),
        }

    def write(self, register: Register, index: int, data: bytes) -> None:
        """A stuck bus line can send anything, so every count and address is kept within reach."""
        self._before_access()
        core, word, neurons = self._array.core, register.word, self.channels.size
        if register is registers.PLAY:
            sequencer.start(self._array.cores, *self.command(data))
        elif register is registers.PROGRAM:
            for k in range(len(data) // word.size):
                self._store_instruction(index + k, word.unpack(data[k * word.size :][: word.size]))
        elif register in self._memories:
            (values,) = word.unpack_many(data).values()
            values = values % neurons if register is registers.CHANNELS else values
            self._memories[register][index : index + values.size] = values
        elif register is registers.FORMAT:
            shape = word.unpack(data)
            core["inputs"], core["by_largest"] = (
                min(shape["inputs"], neurons - 1),
                shape["by_largest"],
            )
            core["outputs"] = max(min(shape["outputs"], neurons - core["inputs"]), 1)
        else:
            for name, value in word.unpack(data).items():
                if name in _READ_BACK:
                    core[name] = value % 2**62

    def _store_instruction(self, address: int, word: dict[str, float]) -> None:
        ticks, reference_a = word["duration_ns"] // self._tick_ns, self._array.reference_a
        gains = [_within(word[name], 1 / _WIDEST_CONTROL) for name in ("start_gain", "end_gain")]
        noises = [_within(word[name] / reference_a, 0) for name in ("start_noise_a", "end_noise_a")]

        def ramp(start: float, end: float) -> tuple[float, float]:
            return start, (end / start) ** (1 / ticks) if start and ticks else 1.0

        self.program[address] = (
            word["operation"],
            word["step"],
            word["operand"],
            ticks,
            *ramp(*gains),
            *ramp(*noises),
        )

    def read(self, register: Register, index: int, count: int) -> bytes:
        self._before_access()
        values = {name: int(self._array.core[name]) for name in _READ_BACK}
        return register.word.pack(**values, unacknowledged=int(self.is_unacknowledged))

    def requests_service(self) -> bool:
        return not self._array.layout.is_cascade and self.is_unacknowledged

    @property
    def is_unacknowledged(self) -> bool:
        return any(self._array.synapses["dead"].tolist())
