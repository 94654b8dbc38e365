"""`chipsim sweep`."""

import functools
from typing import Annotated, Any

import chipsim
from chipsim.cli import options
from chipsim.errors import SpecError


def _axes(written: list[str] | None) -> dict[str, str]:
    """A setting that is varied twice takes the values of both."""
    axes = options.assignments(written, "--vary", "chip.weight_bits=2,3,4")
    return {name: ",".join(values) for name, values in axes.items()}


@options.passing_on(*options.STUDY)
def sweep(
    task: options.Task,
    vary: Annotated[
        list[str] | None,
        options.option("--vary", "KEY=A,B", "A setting's values. Several settings make a grid."),
    ] = None,
    dies: options.Dies = 1,
    *,
    as_json: options.Json = False,
    **keywords: Any,
) -> None:
    """Report score and yield over a grid of settings, on many dies."""
    from chipsim.cli import study_progress, study_tables

    study = functools.partial(chipsim.sweep, task, _axes(vary), dies=dies, **keywords)
    lines = study_progress.run_and_print(
        "sweeping", study, None if as_json else study_tables.of_sweep
    )
    if refused := [line["error"] for line in lines if line["score"] is None]:
        raise SpecError(f"{len(refused):,} of {len(lines):,} points could not run: {refused[0]}")
    study_tables.raise_failures(lines)
