"""A short trace that is kept in memory, as an oscilloscope keeps one."""

import functools
from collections.abc import Sequence

import numpy as np

from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.trace.recorder import Recorder

MOST_CHANGES = 4_000_000


class Capture(Recorder):
    """It takes a Recorder's place on the hardware, and has no file. Read it once it is off."""

    def __init__(self, names: Sequence[str]) -> None:
        self.ids = {name: index for index, name in enumerate(names)}
        self._batches: list[tuple[Array, Array, Array]] = []
        self._count = 0

    def add(self, times_ns: Array, ids: Array, values: Array) -> None:
        self._count += len(ids)
        if self._count > MOST_CHANGES:
            raise SpecError(
                f"one pattern makes more than the {MOST_CHANGES:,} changes that the scope holds; "
                "use a shorter anneal or a smaller network"
            )
        self._batches.append(
            (np.array(times_ns, np.int64), np.array(ids, np.int16), np.array(values, np.float64))
        )

    def flush(self, before_ns: int) -> None:
        """Keep everything."""

    @functools.cached_property
    def _by_signal(self) -> list[tuple[Array, Array]]:
        times_ns, ids, values = map(np.concatenate, zip(*self._batches, strict=True))
        order = np.argsort(times_ns, kind="stable")
        order = order[np.argsort(ids[order], kind="stable")]
        ends = np.cumsum(np.bincount(ids, minlength=len(self.ids))).tolist()
        times_ns, values = times_ns[order], values[order]
        return [(times_ns[a:b], values[a:b]) for a, b in zip([0, *ends], ends, strict=False)]

    def changes(self, name: str) -> tuple[Array, Array]:
        """Return a signal's times and values."""
        return self._by_signal[self.ids[name]]

    def sample(self, names: Sequence[str], at_ns: Array) -> Array:
        """Return the signals' values, with a row for each time."""
        columns = [
            values[np.maximum(times_ns.searchsorted(at_ns, "right") - 1, 0)]
            for times_ns, values in map(self.changes, names)
        ]
        return np.column_stack(columns)
