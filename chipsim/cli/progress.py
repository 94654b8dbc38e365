"""Telling the user, on standard error, what is taking the time."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from numba.core import event

from chipsim.sim.run_options import Progress

_LONG_RUN_SECONDS = 60
_ESTIMATE_AFTER_SECONDS = 0.5


class _CompileNotice(event.Listener):  # type: ignore[misc]
    given = False

    def on_start(self, _: Any) -> None:
        if not self.given:
            self.given = True
            print("compiling kernels; this happens only once", file=sys.stderr, flush=True)

    def on_end(self, _: Any) -> None:
        pass


_NOTICE = _CompileNotice()


class _Estimate:
    """Says once, early on, if the run will be long."""

    def __init__(self) -> None:
        self._first: tuple[float, float] | None = None
        self._done = False

    def __call__(self, progress: Progress) -> None:
        now = time.perf_counter()
        began, first_share = self._first = self._first or (now, progress.share)
        if (
            not self._done
            and now - began > _ESTIMATE_AFTER_SECONDS
            and progress.share > first_share
        ):
            self._done = True
            seconds = (now - began) / (progress.share - first_share)
            if seconds > _LONG_RUN_SECONDS:
                print(
                    f"this run may take about {seconds / 60:,.0f} min", file=sys.stderr, flush=True
                )


@contextmanager
def showing(label: str, steady: bool = True) -> Iterator[Callable[[Progress], None]]:
    """Give a function that shows a run's progress: as a bar, if there is a terminal."""
    estimate = _Estimate() if steady else lambda _: None  # an uneven pace foretells nothing
    with ExitStack() as stack:
        stack.enter_context(event.install_listener("numba:compile", _NOTICE))
        if not sys.stderr.isatty():
            yield estimate
            return
        from rich import progress as rich
        from rich.console import Console

        columns = (
            *rich.Progress.get_default_columns(),
            rich.TextColumn("{task.fields[patterns]:,} patterns"),
        )
        bar = rich.Progress(
            *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
        )
        row = stack.enter_context(bar).add_task(label, total=1, patterns=0)

        def show(progress: Progress) -> None:
            estimate(progress)
            bar.update(row, completed=progress.share, patterns=progress.patterns)

        yield show
