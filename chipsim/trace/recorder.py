"""Merges the changes that several sources report, and streams them to a waveform file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from chipsim.errors import ChipsimError, SpecError
from chipsim.files import check_output, replacing
from chipsim.kernels.compiler import Array
from chipsim.kernels.vcd_text import MAX_BITS, keep_changes
from chipsim.trace.disk_space import DiskSpace
from chipsim.trace.focus import Focus
from chipsim.trace.fst import FstWriter
from chipsim.trace.signals import Signal
from chipsim.trace.vcd import Extent, VcdWriter

_ENTRIES_A_WRITE = 16_384  # enough to hide numpy's cost for a call, few enough to stay in cache


class Writer(Protocol):
    """One file format."""

    def write(self, times_ns: Array, ids: Array, values: Array) -> None:
        """Write changes, sorted by time, all or none; skip those at times already written."""

    def finish(self, end_ns: int) -> Extent:
        """End the file at this time."""

    def close(self) -> None:
        """Let go of the file, finished or not."""


_WRITERS: dict[str, Callable[[Path, Sequence[Signal]], Writer]] = {
    ".vcd": VcdWriter,
    ".fst": FstWriter,
}


class TraceSummary(NamedTuple):
    """What a finished trace holds."""

    path: str
    signals: int
    changes: int
    start_ns: int
    end_ns: int
    size_bytes: int
    layout: str | None = None
    layout_kept: bool = False  # it was there already, and is the user's


class _Backlog(NamedTuple):
    """Replaced in one assignment, so that Ctrl-C never finds it half updated."""

    batches: list[tuple[Array, Array, Array]]  # times, ids and values still to be written
    current: Array  # each signal's value before them; NaN if it has none


class Recorder:
    """A trace being written. It appears under its name when `close` is called.

    The same changes give the same VCD file, however they are batched. A digital value that its
    signal's bits cannot hold, NaN included, is recorded as unknown.
    """

    def __init__(self, path: Path, signals: Sequence[Signal]) -> None:
        open_writer = _WRITERS.get(path.suffix.lower())
        if open_writer is None:
            raise SpecError(f"cannot trace to {path}: end the name with {' or '.join(_WRITERS)}")
        check_output(path)
        self.ids = {signal.name: index for index, signal in enumerate(signals)}
        if len(self.ids) != len(signals):
            raise ValueError("two signals have the same name")
        if any(not 0 <= signal.bits <= MAX_BITS for signal in signals):
            raise ValueError(f"a signal has too many bits; the most is {MAX_BITS}")
        self._path = path
        self.focus = Focus(list(self.ids))
        nothing = np.empty(0, np.int64), np.empty(0, np.int32), np.empty(0)
        self._backlog = _Backlog([nothing], np.full(len(signals), np.nan))
        self._room = _ENTRIES_A_WRITE
        self._earliest_ns = 0
        self._failure: ChipsimError | None = None
        with ExitStack() as output:
            draft = output.enter_context(replacing(path))
            self._writer = output.enter_context(closing(open_writer(draft, signals)))
            self.disk_space = DiskSpace(draft)
            self._write(0)  # compiles the kernels now, and not in the `close` that follows Ctrl-C
            self._output = output.pop_all()

    def add(self, times_ns: Array, ids: Array, values: Array) -> None:
        """Take a copy of some changes, in any order. For one time and id, the last added wins."""
        batch = np.array(times_ns, np.int64), np.array(ids, np.int32), np.array(values, np.float64)
        if not len(times_ns) == len(ids) == len(values):
            raise ValueError("times, ids and values differ in length")
        if len(ids) == 0:
            return
        if batch[0].min() < self._earliest_ns:
            raise ValueError(f"a change at {batch[0].min()} ns is before {self._earliest_ns} ns")
        if batch[1].view(np.uint32).max() >= len(self.ids):  # kernels do not check their indices
            raise ValueError(f"ids must be 0 to {len(self.ids) - 1}")
        self._backlog.batches.append(batch)
        self._room -= len(ids)

    def flush(self, before_ns: int) -> None:
        """Promise that nothing earlier than this will be added, so that it can be written."""
        self._earliest_ns = max(self._earliest_ns, before_ns)
        if self._room > 0 or self._failure:
            return
        try:
            self._write(before_ns)
            self.disk_space.check()
        except OSError:
            with self._ending():
                raise

    def close(self, end_ns: int) -> TraceSummary:
        """Write the changes up to and including this time, drop later ones, and end the file.

        After a failed write, raise its error again.
        """
        if self._failure:
            raise self._failure
        with self._ending():
            self._write(end_ns + 1)
            extent = self._writer.finish(end_ns)
        return TraceSummary(str(self._path), len(self.ids), *extent)

    @contextmanager
    def _ending(self) -> Iterator[None]:
        try:
            with self._output:  # after an error, it removes the draft and words the message
                yield
        except ChipsimError as failure:
            self._failure = failure
            raise

    def discard(self) -> None:
        """Give the trace up. An earlier file of its name stays as it was."""
        self._output.__exit__(GeneratorExit, GeneratorExit(), None)

    def _write(self, before_ns: int) -> None:
        times_ns, ids, values = map(np.concatenate, zip(*self._backlog.batches, strict=True))
        order = _by_time_then_id(times_ns, ids, len(self.ids))
        due, ahead = np.split(order, [np.count_nonzero(times_ns < before_ns)])
        changes = times_ns[due], ids[due], values[due]
        current = self._backlog.current.copy()
        count = keep_changes(*changes, current)
        kept = [column[:count] for column in changes]
        self._writer.write(*kept)
        self.focus.see(*kept)
        self._backlog = _Backlog([(times_ns[ahead], ids[ahead], values[ahead])], current)
        # Wait for as many again, or changes far ahead would be sorted over and over.
        self._room = max(_ENTRIES_A_WRITE, len(ahead))


def _by_time_then_id(times_ns: Array, ids: Array, id_count: int) -> Array:
    # Not np.lexsort: it starts with the ids, and so loses the runs in time that make sorting fast.
    by_time = np.argsort(times_ns, kind="stable")
    moments = np.cumsum(np.diff(times_ns[by_time], prepend=0) != 0)
    return by_time[np.argsort(moments * id_count + ids[by_time], kind="stable")]
