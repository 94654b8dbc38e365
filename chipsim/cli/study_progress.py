"""Telling the user, on standard error, how far a study has got."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from chipsim.cli.forecast import forecasting
from chipsim.cli.progress import new_bar
from chipsim.errors import ChipsimError
from chipsim.studies.runner import StudyProgress
from chipsim.views.study_words import counted


@contextmanager
def showing(label: str) -> Iterator[Callable[[StudyProgress], None]]:
    """Give a function that shows a bar if there is a terminal, and says what has been kept."""
    bar = new_bar("{task.completed:,}/{task.fields[runs]} runs")
    row, latest = bar.add_task(label, total=None, runs="?"), None

    def show(progress: StudyProgress) -> None:
        nonlocal latest
        if latest is None:
            if progress.kept:
                print(f"going on from {counted(progress.kept, 'finished run')}", file=sys.stderr)
            bar.reset(row, completed=progress.done)  # kept runs must not count toward the pace
        latest = progress
        if progress.done > progress.kept:  # not before: workers take a while to start
            forecast.report((progress.done - progress.kept) / (progress.total - progress.kept))
        bar.update(row, completed=progress.done, total=progress.total, runs=f"{progress.total:,}")

    bar.start()
    try:
        with forecasting() as forecast:
            yield show
    except KeyboardInterrupt:
        if latest and latest.done:
            kept = counted(latest.done, "finished run")
            print(f"kept {kept}; the same command goes on from there", file=sys.stderr)
        raise
    finally:
        bar.live.stop()


def run_and_print(
    label: str, study: Callable[..., list[Any]], table: Callable[[list[Any]], str] | None
) -> list[Any]:
    """Print a study's lines as a table or else as JSON, even if its files cannot be written."""
    lines = None
    try:
        with showing(label) as shown:
            lines = study(progress=shown)
    except ChipsimError as error:
        lines = error.result
        raise
    finally:
        if lines is not None:
            print(table(lines) if table else "\n".join(map(json.dumps, lines)))
    return lines
