"""What the reader needs from a waveform file, whatever its format."""

from collections.abc import Generator, Sequence
from typing import NamedTuple, Protocol, TypeAlias

from chipsim.kernels.compiler import Array
from chipsim.trace.signals import Signal

_REAL_TYPES = ("real", "realtime", "realparameter", "shortreal", "string")
_SIGNED_TYPES = ("integer", "int", "shortint", "longint", "byte")

# Some changes of one signal: its index among those asked for, their times, and their values.
Pieces: TypeAlias = Generator[tuple[int, Array, Array], None, None]


class DamageError(Exception):
    """What is wrong with a file. The reader adds the file's name."""


class Variable(NamedTuple):
    signal: Signal
    is_event: bool  # only its times mean anything

    @classmethod
    def declared(cls, name: str, kind: str, size: int) -> "Variable":
        kind = kind.lower().replace("_", "")
        bits = 0 if kind in _REAL_TYPES else size
        return cls(Signal(name, bits, kind in _SIGNED_TYPES), kind == "event")


class Source(Protocol):
    """An open file. Its times are in steps."""

    variables: dict[str, Variable]
    timescale: tuple[int, int] | None  # a step is the first times ten to the second, in seconds
    bytes_read_whole: int  # up to this size, reading every signal at once is cheap

    def extent(self) -> tuple[int, int]:
        """Return the first time and the last."""

    def pieces(self, names: Sequence[str], until: float) -> Pieces:
        """Yield each signal's changes in order, at least as far as `until`."""
