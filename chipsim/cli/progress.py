"""Telling the user, on standard error, how far a run has got."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from chipsim.cli.forecast import Forecast, forecasting
from chipsim.sim.run_options import Progress

if TYPE_CHECKING:
    import rich.progress


def new_bar(count_format: str) -> "rich.progress.Progress":
    """Return a bar that only a terminal sees, and that goes when it is done."""
    import rich.console
    import rich.progress

    return rich.progress.Progress(
        *rich.progress.Progress.get_default_columns(),
        rich.progress.TextColumn(count_format),
        console=rich.console.Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        disable=not sys.stderr.isatty(),
    )


@contextmanager
def showing(label: str, shared: Forecast | None = None) -> Iterator[Callable[[Progress], None]]:
    """Give a function that shows a run's progress: as a bar, if there is a terminal.

    A run that is one of several is given the forecast that they share.
    """
    with ExitStack() as stack:
        forecast = shared or stack.enter_context(forecasting())
        stack.callback(forecast.end_run)
        if not sys.stderr.isatty():  # rich then need not be imported
            yield lambda progress: forecast.report(progress.share)
            return
        bar = new_bar("{task.fields[patterns]:,} patterns")
        row = stack.enter_context(bar).add_task(label, total=1, patterns=0)

        def show(progress: Progress) -> None:
            forecast.report(progress.share)
            bar.update(row, completed=progress.share, patterns=progress.patterns)

        yield show
