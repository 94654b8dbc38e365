"""`chipsim ablate`."""

import functools
from typing import Any

import chipsim
from chipsim.cli import options


@options.passing_on(*options.STUDY)
def ablate(
    task: options.Task, dies: options.Dies = 10, *, as_json: options.Json = False, **keywords: Any
) -> None:
    """Rank the impairments by what they cost.

    Each is switched off alone, and on alone.
    """
    from chipsim.cli import study_progress, study_tables

    study = functools.partial(chipsim.ablate, task, dies=dies, **keywords)
    lines = study_progress.run_and_print(
        "ablating", study, None if as_json else study_tables.of_ablation
    )
    study_tables.raise_failures(study_tables.ablation_cases(lines).values())
