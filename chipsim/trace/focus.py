"""The stretch of a trace that is worth seeing first: its first patterns, without the set-up."""

from collections.abc import Sequence

import numpy as np

from chipsim.kernels.compiler import Array

STEP, PATTERN = "controller.step", "controller.pattern"
_PATTERNS_SHOWN = 8
_MARGIN = 0.02


class Focus:
    """Is shown a trace's changes in order of time, until it `is_found`."""

    def __init__(self, names: Sequence[str]) -> None:
        self._ids = {name: names.index(name) for name in (STEP, PATTERN) if name in names}
        self._seen: dict[str, dict[int, float]] = {STEP: {}, PATTERN: {}}
        self.is_found = not self._ids

    def see(self, times_ns: Array, ids: Array, values: Array) -> None:
        if self.is_found:
            return
        for name, signal in self._ids.items():
            own = np.flatnonzero(ids == signal)
            self._seen[name].update(zip(times_ns[own].tolist(), values[own].tolist(), strict=True))
        self.is_found = max(len(self._onsets_ns()), len(self._seen[PATTERN]) - 1) > _PATTERNS_SHOWN

    def _onsets_ns(self) -> list[int]:
        return [time_ns for time_ns, step in self._seen[STEP].items() if step == 1]

    def window_ns(self, start_ns: int, end_ns: int) -> tuple[int, int]:
        """Return the stretch, within a trace that starts and ends at these times."""
        onsets_ns = self._onsets_ns()
        last_ns = [*(onsets_ns or list(self._seen[PATTERN]))[_PATTERNS_SHOWN:], end_ns][0]
        steps = [change for change in self._seen[STEP].items() if change[0] < last_ns]
        first_ns = next((time_ns for time_ns, step in steps if step), None)
        if first_ns is None:
            return start_ns, last_ns
        if steps[-1][1] == 0:
            last_ns = steps[-1][0]
        margin_ns = round(_MARGIN * (last_ns - first_ns))
        return max(start_ns, first_ns - margin_ns), min(end_ns, last_ns + margin_ns)
