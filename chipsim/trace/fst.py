"""GTKWave's compressed FST format, written by its own library."""

import errno
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from chipsim.extras import needing_extra
from chipsim.kernels.compiler import Array
from chipsim.kernels.fst_calls import CHANGES, END_NS, START_NS, emit_changes
from chipsim.kernels.vcd_text import MAX_BITS
from chipsim.trace.signals import Scope, Signal, by_scope
from chipsim.trace.vcd import Extent

_CHANGES_A_BLOCK = 500_000  # left alone, the library would hold 128 MB before writing any
_NANOSECONDS = -9


class FstWriter:
    """Writes one file. The recorder's `Writer` states what each method promises."""

    def __init__(self, path: Path, signals: Sequence[Signal]) -> None:
        with needing_extra("fst", "writing FST"):
            from pylibfst import ffi, lib
        if not path.is_file():
            raise OSError(errno.ESPIPE, "FST needs an ordinary file; trace to .vcd instead")
        self._path, self._lib = path, lib
        self._writer = lib.fstWriterCreate(os.fsencode(path), 1)
        if not self._writer:
            raise OSError(ffi.errno, os.strerror(ffi.errno))
        lib.fstWriterSetVersion(self._writer, b"chipsim")
        lib.fstWriterSetDate(self._writer, b"")  # the same run gives the same bytes
        lib.fstWriterSetTimescale(self._writer, _NANOSECONDS)
        lib.fstWriterSetPackType(self._writer, lib.FST_WR_PT_LZ4)
        self._bits = np.array([signal.bits for signal in signals], np.int64)
        self._signed = np.array([signal.signed for signal in signals], np.bool_)
        self._handles = np.zeros(len(signals), np.uint32)
        self._declare(by_scope(signals), signals)
        self._text = np.empty(MAX_BITS, np.uint8)
        emitters = "fstWriterEmitTimeChange", "fstWriterEmitValueChange"
        pointers = [self._writer, *(ffi.addressof(lib, name) for name in emitters)]
        self._addresses = [int(ffi.cast("intptr_t", pointer)) for pointer in pointers]
        self._extent = np.array([0, -1, -1], np.int64)

    def _declare(self, scope: Scope, signals: Sequence[Signal]) -> None:
        lib = self._lib
        for name, entry in scope.items():
            if isinstance(entry, dict):
                lib.fstWriterSetScope(self._writer, lib.FST_ST_VCD_MODULE, name.encode(), b"")
                self._declare(entry, signals)
                lib.fstWriterSetUpscope(self._writer)
            else:
                signal = signals[entry]
                kind = getattr(lib, f"FST_VT_VCD_{signal.kind.upper()}")
                self._handles[entry] = lib.fstWriterCreateVar(
                    self._writer, kind, lib.FST_VD_IMPLICIT, signal.bits or 64, name.encode(), 0
                )

    def write(self, times_ns: Array, ids: Array, values: Array) -> None:
        # Seven digits, as in a VCD file: the zeros that follow them compress away.
        rounded = np.where(self._bits[ids] == 0, values.astype(np.float32), values)
        tables = self._bits, self._signed, self._handles, self._text
        writer, emit_time, emit_value = self._addresses
        blocks = self._extent[CHANGES] // _CHANGES_A_BLOCK
        emit_changes(times_ns, ids, rounded, *tables, writer, emit_time, emit_value, self._extent)
        if self._extent[CHANGES] // _CHANGES_A_BLOCK > blocks:
            self._lib.fstWriterFlushContext(self._writer)

    def finish(self, end_ns: int) -> Extent:
        changes, start_ns, stamped_ns = self._extent[[CHANGES, START_NS, END_NS]].tolist()
        if end_ns > stamped_ns:
            self._lib.fstWriterEmitTimeChange(self._writer, end_ns)
        self.close()
        # The library reports no failed write, but it cannot open a file that lost its end.
        reader = self._lib.fstReaderOpen(os.fsencode(self._path))
        if not reader:
            raise OSError(errno.EIO, "the FST library could not finish it, as when a disk is full")
        self._lib.fstReaderClose(reader)
        start_ns = end_ns if start_ns < 0 else start_ns
        return Extent(changes, start_ns, max(end_ns, stamped_ns), self._path.stat().st_size)

    def close(self) -> None:
        writer, self._writer = self._writer, None
        if writer:
            self._lib.fstWriterClose(writer)
