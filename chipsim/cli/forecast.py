"""Saying once, early on, that a run will be long."""

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event

_LONG_SECONDS = 60
_SAMPLE_SECONDS = 1  # of work, before its pace is believed
_SILENT_SECONDS = 10  # without a report, after which a step is too slow to wait for its pace
_LOOK_SECONDS = 0.25


class Forecast(event.Listener):  # type: ignore[misc]
    """Foretells the time that is left from the pace since the last compiling."""

    def __init__(self, runs: int = 1, clock: Callable[[], float] = time.monotonic) -> None:
        self._runs, self._clock = runs, clock
        self._ended_runs = self._compiling = 0
        self._began = self._heard = clock()
        self._first: tuple[float, float] | None = None  # a time, and the share done by then
        self._left_seconds = 0.0

    def report(self, share_of_run: float) -> None:
        share = (self._ended_runs + share_of_run) / self._runs
        self._heard = now = self._clock()
        since, first_share = self._first = self._first or (now, share)
        if now - since >= _SAMPLE_SECONDS and share > first_share:
            self._left_seconds = (now - since) * (1 - share) / (share - first_share)

    def end_run(self) -> None:
        self._ended_runs += 1
        self.report(0)

    def on_start(self, _: Any) -> None:
        self._compiling += 1

    def on_end(self, _: Any) -> None:
        self._first, self._heard = None, self._clock()
        self._compiling -= 1

    def notice(self) -> str | None:
        seconds = self._heard - self._began + self._left_seconds
        if self._left_seconds and seconds > _LONG_SECONDS:
            return f"this run may take about {_roughly(seconds)}"
        if not self._compiling and self._clock() - self._heard > _SILENT_SECONDS:
            return f"this run may take over a minute: one step of it is past {_SILENT_SECONDS} s"
        return None


def _roughly(seconds: float) -> str:
    for unit, unit_seconds in (("days", 86_400), ("hours", 3_600)):
        if seconds >= 2 * unit_seconds:
            return f"{seconds / unit_seconds:,.0f} {unit}"
    return f"{seconds / 60:.0f} min"


@contextmanager
def forecasting(runs: int = 1) -> Iterator[Forecast]:
    """Give a forecast whose notice, if it comes to have one, is printed."""
    forecast, ended = Forecast(runs), threading.Event()

    def watch() -> None:  # in a thread, so that it speaks even in the middle of a slow step
        while not ended.wait(_LOOK_SECONDS):
            if notice := forecast.notice():
                print(notice, file=sys.stderr)
                return

    threading.Thread(target=watch, daemon=True).start()
    try:
        with event.install_listener("numba:compile", forecast):
            yield forecast
    finally:
        ended.set()
