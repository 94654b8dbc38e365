"""Reads a waveform file back as arrays."""

import math
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from chipsim.errors import SpecError, unknown
from chipsim.kernels.compiler import Array
from chipsim.spec.arguments import checking
from chipsim.trace import fst_source
from chipsim.trace.signals import Signal
from chipsim.trace.source import DamageError, Pieces, Source
from chipsim.trace.vcd_source import VcdSource

_MOST_READ_AT_ONCE = 2000  # signals


class UnknownSignalError(SpecError, KeyError):
    """A name that is not in the trace."""

    __str__ = SpecError.__str__  # KeyError would put the message in quotes


class Trace(Mapping[str, tuple[Array, Array]]):
    """Each signal's times in seconds and values, by dotted name, read when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._absolute = path.absolute()
        self._version: tuple[int, int] | None = None
        with self._reading() as size_bytes:
            if not size_bytes or not path.is_file():
                raise DamageError("it is empty, or no ordinary file")
            with path.open("rb") as file:
                is_fst = file.read(1) in fst_source.FIRST_BYTES
            self._source: Source = (fst_source.FstSource if is_fst else VcdSource)(self._absolute)
        if not self._source.timescale:
            raise SpecError(f"cannot read the trace {path}: it has no time unit; add a $timescale")
        factor, power = self._source.timescale
        self._steps_a_second = 10**-power / factor
        self._ns_a_step = 1e9 / self._steps_a_second
        self._is_small = size_bytes <= self._source.bytes_read_whole
        self._kept: dict[str, list[tuple[Array, Array]]] = {}

    @contextmanager
    def _reading(self) -> Iterator[int]:
        """Give the file's size, and word what goes wrong."""
        failure = f"cannot read the trace {self.path}"
        try:
            status = self._absolute.stat()
            version = status.st_size, status.st_mtime_ns
            if self._version not in (None, version):
                raise SpecError(f"{failure}: it has changed since it was opened; open it again")
            self._version = version
            yield status.st_size
        except OSError as error:
            raise SpecError(f"{failure}: {error.strerror or error}") from error
        except DamageError as error:
            raise SpecError(f"{failure}: {error}; give a whole VCD or FST file") from None

    def signal(self, name: str) -> Signal:
        return self._source.variables[name].signal

    def __getitem__(self, name: str) -> tuple[Array, Array]:
        if name not in self:
            raise UnknownSignalError(*unknown("signal", name, self).args)
        if name not in self._kept:
            if self._is_small:  # its neighbours too, or going through them all would be quadratic
                names = list(self)
                first = names.index(name) // _MOST_READ_AT_ONCE * _MOST_READ_AT_ONCE
                self._kept |= self._read(names[first : first + _MOST_READ_AT_ONCE])
            else:
                self._kept = self._read([name])
        steps, values = map(np.concatenate, zip(*self._kept[name], strict=True))
        if not self._source.variables[name].is_event:
            before = np.append(np.nan, values[:-1])
            is_change = (values != before) & ~(np.isnan(values) & np.isnan(before))
            steps, values = steps[is_change], values[is_change]
        return steps / self._steps_a_second, values

    def _read(self, names: list[str]) -> dict[str, list[tuple[Array, Array]]]:
        found = {name: [(np.empty(0, np.int64), np.empty(0))] for name in names}
        with self._reading():
            for index, steps, values in self._source.pieces(names, math.inf):
                found[names[index]].append((steps, values))
        return found

    def pieces(self, names: Sequence[str], until_ns: float = math.inf) -> Pieces:
        """Yield an index of `names`, with some of that signal's times in ns and values.

        Each signal's pieces come in order, and reach at least as far as `until_ns`.
        """
        with self._reading():
            for index, steps, values in self._source.pieces(names, until_ns / self._ns_a_step):
                yield index, steps * self._ns_a_step, values

    def extent_ns(self) -> tuple[float, float]:
        """Return the first time and the last."""
        with self._reading():
            first, last = self._source.extent()
        return first * self._ns_a_step, last * self._ns_a_step

    def __contains__(self, name: object) -> bool:
        return name in self._source.variables

    def __iter__(self) -> Iterator[str]:
        return iter(self._source.variables)

    def __len__(self) -> int:
        return len(self._source.variables)


@checking
def read_trace(path: str | os.PathLike[str]) -> Mapping[str, tuple[Array, Array]]:
    """Open a trace: `times_s, values = read_trace("run.vcd")["gpib.dav"]`.

    Both arrays are floats. They begin at the signal's first known value; a later unknown is NaN.
    """
    return Trace(Path(path))
