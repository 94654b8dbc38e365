"""The register map of the chip system, which drivers and devices share. See docs/registers.md."""

import functools
from dataclasses import dataclass

import numpy as np

from chipsim.bus.word import Word
from chipsim.kernels.compiler import Array
from chipsim.spec import addresses
from chipsim.spec.chips import TILE_NEURONS

GENERATOR, ANALYZER = addresses.GENERATOR, addresses.ANALYZER
PROGRAM_WORDS = 256
LONGEST_INSTRUCTION_NS = 2**40 - 1


@dataclass(frozen=True, eq=False)
class Register:
    """One word, or a memory of them, at a number that is the same on every bus."""

    name: str
    number: int
    word: Word
    readable: bool = False
    writable: bool = True


_LEVEL = Word(code="i8")

# On each chip. A synapse joins a row neuron and a column neuron; minus zero disconnects it.
SYNAPSES = Register(
    "synapses",
    0x01,
    Word(spare="u5", cut_into_row="u1", cut_into_column="u1", negative="u1", magnitude="u8"),
    readable=True,
)
CLAMPS = Register("clamps", 0x02, Word(spare="u7", clamped="u1", code="i8"))

# On the data generator.
FORMAT = Register("format", 0x10, Word(by_largest="u1", inputs="u15", outputs="u16"))
CHANNELS = Register("channels", 0x11, Word(neuron="u16"))
PATTERNS = Register("patterns", 0x12, _LEVEL)
PLAYLIST = Register("playlist", 0x13, Word(row="u16"))
PROGRAM = Register(
    "program",
    0x14,
    Word(
        operation="u4",
        step="u4",
        operand="u32",
        duration_ns="u40",
        start_gain="f32",
        end_gain="f32",
        start_noise_a="f32",
        end_noise_a="f32",
    ),
)
PLAY = Register(
    "play", 0x15, Word(first="u9", end="u9", listed="u1", hold="u1", passes="u20", row="u16")
)
COUNTERS = Register("counters", 0x16, Word(presented="u64", adjustments="u64"), readable=True)
STATUS = Register("status", 0x17, Word(unacknowledged="u1", spare="u15", echo="u16"), readable=True)

# On the data analyzer. A reading's code + 1/2 is in proportion to the state.
CAPTURES = Register("captures", 0x20, _LEVEL, readable=True, writable=False)
STATES = Register("states", 0x21, _LEVEL, readable=True, writable=False)


@functools.cache
def synapse_order(is_learning_chip: bool) -> tuple[Array, Array]:
    """Return the row and column neuron of each word of SYNAPSES."""
    rows, columns = np.divmod(np.arange(TILE_NEURONS**2), TILE_NEURONS)
    present = (columns < rows) | (not is_learning_chip)
    return rows[present], columns[present]


def generator_full_scale(bits: int) -> int:
    """Return the clamp code for a state of +1. Code 0 is a state of 0."""
    return (1 << (bits - 1)) - 1


def analyzer_full_scale(bits: int) -> float:
    """Return code + 1/2 for a state of +1."""
    return ((1 << bits) - 1) / 2
