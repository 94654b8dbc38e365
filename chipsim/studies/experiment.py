"""An experiment: one training set-up, repeated with a new seed and a new die each time."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.sim.rig import Rig
from chipsim.sim.run_options import Progress
from chipsim.spec.task import Task
from chipsim.studies.parallel import map_jobs

MOST_RUNS = 1000  # each seed of a study owns this many run seeds and dies
HIGHEST_SEED = 2**63 // MOST_RUNS - 1
_CURVE_KEYS = ("patterns", "percent_correct", "hamming_error", "mean_square_error")


@dataclass(frozen=True, eq=False, kw_only=True)
class Experiment:
    task: str | Task
    board: str
    rule: str
    layers: tuple[int, ...]
    runs: int
    connect: str = "layered"
    patterns: int | None = None  # or until it converges
    settings: Mapping[str, object] = field(default_factory=dict)
    test: Task | None = None

    def run_seeds(self, seed: int) -> range:
        """Experiments share these, so that their runs can be compared in pairs."""
        assert self.runs <= MOST_RUNS
        return range(seed * MOST_RUNS, seed * MOST_RUNS + self.runs)


@dataclass(frozen=True)
class Runs:
    """An experiment's results. `runs[key]` is that key of each of them."""

    experiment: Experiment
    results: Sequence[Mapping[str, Any]]

    def __getitem__(self, key: str) -> Array:
        return np.array([result[key] for result in self.results])

    def curves(self, key: str) -> tuple[Array, Array]:
        """Return the patterns at each point, and a row for each run. They must be equally long."""
        curves = self["curve"]
        return curves["patterns"][0], curves[key]


def _train(job: tuple[Experiment, int]) -> dict[str, Any]:
    experiment, seed = job
    rig = Rig(experiment.board, seed=seed, die=seed, settings=experiment.settings)
    result = rig.train(
        experiment.task,
        test=experiment.test,
        rule=experiment.rule,
        layers=experiment.layers,
        connect=experiment.connect,
        patterns=experiment.patterns,
    )
    points = [tuple(point[key] for key in _CURVE_KEYS) for point in result.curve]
    return {**result.as_dict(), "curve": np.array(points, [(key, float) for key in _CURVE_KEYS])}


def run_all(
    experiments: Iterable[Experiment], seed: int, progress: Callable[[Progress], None] | None = None
) -> dict[Experiment, Runs]:
    """Run each experiment once, however often it is listed."""
    results: dict[Experiment, list[dict[str, Any]]] = {each: [] for each in experiments}
    jobs = [(each, run_seed) for each in results for run_seed in each.run_seeds(seed)]
    patterns = 0
    for index, result in enumerate(map_jobs(_train, jobs)):
        results[jobs[index][0]].append(result)
        patterns += result["patterns"]
        if progress:
            progress(Progress(patterns, (index + 1) / len(jobs)))
    return {each: Runs(each, found) for each, found in results.items()}
