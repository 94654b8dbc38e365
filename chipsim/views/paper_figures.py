"""Our version of each of the papers' plots, as files in a folder."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from chipsim.files import make_folder
from chipsim.studies.claim import Claim
from chipsim.studies.experiment import Experiment, Runs
from chipsim.views import bench_figures, learning_figures
from chipsim.views.figure_file import check_figure_path, save_figure


class PaperFigures:
    """The bench's figures and those of some claims. Its files are checked before any run."""

    def __init__(
        self, folder: str | os.PathLike[str], claims: Sequence[Claim], inputs: Sequence[str]
    ) -> None:
        self._folder = Path(folder)
        make_folder(self._folder)
        self._plots = {}
        for claim in claims:
            if claim.name in learning_figures.FIGURES:
                name, draw = learning_figures.FIGURES[claim.name]
                self._plots[name] = draw, claim.experiments
        for name in [*bench_figures.FIGURES, *self._plots]:
            check_figure_path(self._path(name), inputs)

    def _path(self, name: str) -> Path:
        return self._folder / f"{name}.png"

    def draw(self, measured: Mapping[Experiment, Runs], seed: int) -> None:
        for name, draw_bench in bench_figures.FIGURES.items():
            save_figure(draw_bench(seed), self._path(name))
        for name, (draw, experiments) in self._plots.items():
            save_figure(draw(*(measured[each] for each in experiments)), self._path(name))
