"""From the runs of a set of dies to their mean scores and their yield."""

import math
import re
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from chipsim.studies import statistics
from chipsim.studies.template import SCORES, Job, Part, Run, Sample

_ROUNDING = 1e-9  # a mean that is the threshold on paper must not fail by its last bit


class Findings(NamedTuple):
    lines: list[dict[str, Any]]  # what `--json` prints
    runs: list[dict[str, Any]]  # the rows of the CSV file


def passes(part: list[Run], threshold: float) -> bool:
    return math.fsum(run["score"] for run in part) / len(part) >= threshold - _ROUNDING


def yield_of(parts: list[list[Run]], threshold: float) -> statistics.Estimate:
    return statistics.wilson(sum(passes(part, threshold) for part in parts), len(parts))


def scores_of(parts: list[list[Run]]) -> list[list[float]]:
    return [[run["score"] for run in part] for part in parts]


def mean_interval(values: Any, lowest: float) -> list[float] | None:
    """Return the interval of a mean percentage: over dies, or over the runs of a single die."""
    samples = np.mean(values, axis=1) if len(values) > 1 else values[0]
    if len(samples) < 2:
        return None
    _, low, high = statistics.mean(samples)
    return [max(low, lowest), min(high, 100.0)]


def _means(runs: Iterable[Mapping[str, Any]], keys: Iterable[str]) -> dict[str, float | None]:
    rows = list(runs)
    columns = {key: [row[key] for row in rows if row[key] is not None] for key in keys}
    return {key: math.fsum(c) / len(c) if c else None for key, c in columns.items()}


def summary(parts: list[list[Run]], threshold: float) -> dict[str, Any]:
    runs, share = list(chain.from_iterable(parts)), yield_of(parts, threshold)
    finished = [run for run in runs if not run["error"]]
    errors = [run["error"] for run in runs if run["error"]]
    # Of warnings that differ only in their figures, one will do.
    warnings = {
        re.sub(r"\b[0-9,]+ of ", "", text): text for run in runs for text in run["warnings"]
    }
    return {
        **_means(runs, ["score"]),
        "score_interval": mean_interval(scores_of(parts), 0.0),
        **_means(finished, [*SCORES, "patterns", "hardware_seconds"]),
        "yield": share.value,
        "yield_interval": [share.low, share.high],
        "run_success_rate": sum(passes([run], threshold) for run in runs) / len(runs),
        "converged_rate": sum(run["converged"] for run in finished) / len(runs),
        "retention": [
            {"idle_seconds": at_one_time[0]["idle_seconds"], **_means(at_one_time, SCORES)}
            for at_one_time in zip(*(run["retention"] for run in finished), strict=True)
        ],
        "failed_runs": len(errors),
        "error": errors[0] if errors else None,
        "warnings": list(warnings.values()),
    }


def sample_keys(sample: Sample) -> dict[str, Any]:
    return {
        "dies": len(sample.dies),
        "runs": len(sample.seeds),
        "die": sample.dies[0],
        "seed": sample.seeds[0],
        "threshold": sample.threshold,
    }


def rows(
    labels: Mapping[str, Any], parts: list[Part], runs: list[list[Run]], threshold: float
) -> list[dict[str, Any]]:
    """Return one flat row for each run."""

    def row(job: Job, run: Run, die_passes: bool) -> dict[str, Any]:
        cells = {**labels, "die": job.die, "seed": job.seed, **run}
        del cells["warnings"]
        for later in cells.pop("retention"):
            cells |= {f"{key}@{later['idle_seconds']:.15g}s": later[key] for key in SCORES}
        return {**cells, "threshold": threshold, "die_passes": die_passes}

    verdicts = [passes(part, threshold) for part in runs]
    return [
        row(job, run, verdict)
        for jobs, part, verdict in zip(parts, runs, verdicts, strict=True)
        for job, run in zip(jobs, part, strict=True)
    ]
