"""The Value Change Dump format (IEEE 1800, section 21.7.2), written as a stream."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.kernels.vcd_text import MAX_CHANGE_BYTES, format_changes
from chipsim.trace.signals import Scope, Signal, by_scope

_CODE_CHARACTERS = [chr(code) for code in range(ord("!"), ord("~") + 1)]
_CHANGES_A_WRITE = 16_384


class Extent(NamedTuple):
    """How much a file holds. Both times are -1 until it has a time stamp."""

    changes: int
    start_ns: int
    end_ns: int
    size_bytes: int


class VcdWriter:
    """Writes one file. The recorder's `Writer` states what each method promises."""

    def __init__(self, path: Path, signals: Sequence[Signal]) -> None:
        codes = list(itertools.islice(_identifier_codes(), len(signals)))
        header = "".join(f"{line}\n" for line in _header(signals, codes)).encode()
        self._codes = np.array(codes, dtype=bytes)[:, np.newaxis].view(np.uint8)
        self._bits = np.array([signal.bits for signal in signals], np.int64)
        self._signed = np.array([signal.signed for signal in signals], np.bool_)
        self._text = np.empty(_CHANGES_A_WRITE * MAX_CHANGE_BYTES, np.uint8)
        self._can_rewind = path.is_file()
        self._file = path.open("wb")
        self._extent = Extent(0, -1, -1, self._file.write(header))

    def write(self, times_ns: Array, ids: Array, values: Array) -> None:
        self._drop_interrupted_write()
        changes, start_ns, end_ns, size_bytes = self._extent
        first = int(np.searchsorted(times_ns, end_ns, side="right"))
        changes += len(ids) - first
        if start_ns < 0 and len(ids):
            start_ns = end_ns = int(times_ns[0])
            first = int(np.searchsorted(times_ns, start_ns, side="right"))
            size_bytes += self._dump_variables(start_ns, ids[:first], values[:first])
        size_bytes += self._write_lines(times_ns[first:], ids[first:], values[first:], end_ns)
        self._extent = Extent(changes, start_ns, int(times_ns.max(initial=end_ns)), size_bytes)

    def finish(self, end_ns: int) -> Extent:
        changes, start_ns, stamped_ns, size_bytes = self._extent
        if start_ns < 0:
            start_ns = end_ns
            size_bytes += self._dump_variables(end_ns, np.empty(0, np.int32), np.empty(0))
        elif end_ns > stamped_ns:
            size_bytes += self._file.write(b"#%d\n" % end_ns)
        return Extent(changes, start_ns, max(end_ns, stamped_ns), size_bytes)

    def close(self) -> None:
        self._file.close()

    def _drop_interrupted_write(self) -> None:
        # A write counts only once `_extent` says so, and that is a single assignment.
        if self._can_rewind and self._file.tell() != self._extent.size_bytes:
            self._file.seek(self._extent.size_bytes)
            self._file.truncate()

    def _dump_variables(self, time_ns: int, ids: Array, values: Array) -> int:
        initial = np.full(len(self._bits), np.nan)
        initial[ids] = values
        shown = np.flatnonzero((self._bits > 0) | ~np.isnan(initial)).astype(np.int32)
        return (
            self._file.write(b"#%d\n$dumpvars\n" % time_ns)
            + self._write_lines(np.full(len(shown), time_ns), shown, initial[shown], time_ns)
            + self._file.write(b"$end\n")
        )

    def _write_lines(self, times_ns: Array, ids: Array, values: Array, stamped_ns: int) -> int:
        size_bytes = 0
        tables = self._bits, self._signed, self._codes
        # At least one pass, so that a write of nothing still loads the kernel.
        for first in range(0, max(len(ids), 1), _CHANGES_A_WRITE):
            part = slice(first, first + _CHANGES_A_WRITE)
            if first:
                stamped_ns = int(times_ns[first - 1])
            length = format_changes(
                times_ns[part], ids[part], values[part], stamped_ns, *tables, self._text
            )
            size_bytes += self._file.write(self._text.data[:length])
        return size_bytes


def _identifier_codes() -> Iterator[str]:
    for length in itertools.count(1):
        # The first character counts fastest, as in simulators' files: readers index those directly.
        for characters in itertools.product(_CODE_CHARACTERS, repeat=length):
            yield "".join(reversed(characters))


def _header(signals: Sequence[Signal], codes: Sequence[str]) -> Iterator[str]:
    def declarations(scope: Scope) -> Iterator[str]:
        for name, entry in scope.items():
            if isinstance(entry, dict):
                yield f"$scope module {name} $end"
                yield from declarations(entry)
                yield "$upscope $end"
            else:
                signal = signals[entry]
                yield f"$var {signal.kind} {signal.bits or 64} {codes[entry]} {name} $end"

    yield "$version chipsim $end"
    yield "$timescale 1 ns $end"
    yield from declarations(by_scope(signals))
    yield "$enddefinitions $end"
