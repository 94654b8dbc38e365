"""Telling the user, on standard error, how far a run has got."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from chipsim.cli.forecast import Forecast, forecasting
from chipsim.sim.run_options import Progress


@contextmanager
def showing(label: str, shared: Forecast | None = None) -> Iterator[Callable[[Progress], None]]:
    """Give a function that shows a run's progress: as a bar, if there is a terminal.

    A run that is one of several is given the forecast that they share.
    """
    with ExitStack() as stack:
        forecast = shared or stack.enter_context(forecasting())
        stack.callback(forecast.end_run)
        if not sys.stderr.isatty():
            yield lambda progress: forecast.report(progress.share)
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
            forecast.report(progress.share)
            bar.update(row, completed=progress.share, patterns=progress.patterns)

        yield show
