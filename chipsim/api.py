"""The public functions."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

from chipsim.errors import ChipsimError, SpecError
from chipsim.files import check_apart, check_output
from chipsim.sim import whole_run
from chipsim.sim.inputs import input_files
from chipsim.sim.repeat import options_of
from chipsim.sim.request import Request
from chipsim.sim.result import Result
from chipsim.sim.rig import Rig
from chipsim.sim.run_options import Progress, RunOptions
from chipsim.sim.seeds import each_seed
from chipsim.sim.selftest import SelfTestResult
from chipsim.spec.arguments import checking
from chipsim.spec.experiment import load_experiment
from chipsim.spec.numbers import whole_number
from chipsim.spec.task import TaskSource
from chipsim.studies.runner import Means
from chipsim.studies.template import Template
from chipsim.views.ablation_plot import ablation_figure
from chipsim.views.figure_file import check_figure_path, save_figure
from chipsim.views.run_plot import run_figure
from chipsim.views.runs_file import save_runs
from chipsim.views.sweep_plot import sweep_figure

if TYPE_CHECKING:  # they load scipy, which training does without
    from chipsim.studies.ablate import Ablation
    from chipsim.studies.sweep import Sweep

_OF_THE_MACHINE = [field.name for field in fields(Request)]


def _inputs(task: TaskSource, options: Mapping[str, Any]) -> list[str]:
    named = map(options.get, ("test", "load", "resume"))
    return input_files(task, *named, board=options.get("board"))


@contextmanager
def _keeping(result: object) -> Iterator[None]:
    """Hand finished work over with the error, if a file of it cannot be written."""
    try:
        yield
    except ChipsimError as error:
        error.result = result
        raise


@overload
def train(task: TaskSource, *, runs: None = None, **options: Any) -> Result: ...
@overload
def train(task: TaskSource, *, runs: int, **options: Any) -> list[Result]: ...
@checking
def train(task: TaskSource, *, runs: int | None = None, **options: Any) -> Result | list[Result]:
    """Power a machine on and train it. The keywords are the options of `chipsim train`.

    With `runs`, return a list of results.
    """
    if runs is None:
        return _train_once(task, **options)
    return [_train_once(source, **seeded) for _, source, seeded in each_seed(task, runs, options)]


def _train_once(
    task: TaskSource, *, plot: str | os.PathLike[str] | None = None, **options: Any
) -> Result:
    began = time.perf_counter()
    given = {name: value for name, value in options.items() if value is not None}
    if plot is not None:
        check_figure_path(Path(plot), _inputs(task, given))
        check_apart({"plot": plot, "checkpoint": given.get("save")})
    request = Request(
        task=task, **{name: given.pop(name) for name in _OF_THE_MACHINE if name in given}
    )
    result = whole_run.run(
        request, RunOptions.of(given, also_known=[*_OF_THE_MACHINE, "plot", "runs"])
    )
    result.wall_seconds = time.perf_counter() - began
    if plot is not None:
        with _keeping(result):
            save_figure(run_figure(result), Path(plot))
    return result


@checking
def run(path: str | os.PathLike[str]) -> Result | list[Result]:
    """Run an experiment file. Return its result, or a list of them if the file gives `runs`."""
    experiment = load_experiment(path)
    runs = each_seed(experiment.task, experiment.runs or 1, experiment.options, [experiment.path])
    results = [train(task, **options) for _, task, options in runs]
    for result in results:
        result.rig.input_files += input_files(Path(experiment.path))
    return results if experiment.runs else results[0]


@checking
def repeat(result: Result | Mapping[str, Any], **changes: Any) -> Result:
    """Run again what a result, or a line of `--json`, describes. Keywords replace its options."""
    keys = result.as_dict() if isinstance(result, Result) else result
    return checking(_train_once)(**options_of(keys, changes))


@checking
def sweep(
    task: TaskSource,
    vary: Mapping[str, Iterable[object]] | None = None,
    *,
    dies: int = 1,
    runs: int = 1,
    threshold: float | str = 90,
    **options: Any,
) -> list[dict[str, Any]]:
    """Return the score and yield at each point. The keywords are `chipsim sweep`'s options."""
    from chipsim.studies.sweep import Sweep

    def planned(template: Template, means: Means) -> Sweep:
        return Sweep(template, vary or {}, template.sample(dies, runs, threshold), means)

    return _study(planned, sweep_figure, task, **options)


@checking
def ablate(
    task: TaskSource, *, dies: int = 10, runs: int = 1, threshold: float | str = 90, **options: Any
) -> list[dict[str, Any]]:
    """Return the impairments, the dearest first. The keywords are `chipsim ablate`'s options."""
    from chipsim.studies.ablate import Ablation

    def planned(template: Template, means: Means) -> Ablation:
        return Ablation(template, template.sample(dies, runs, threshold), means)

    return _study(planned, ablation_figure, task, **options)


def _study(
    planned: Callable[[Template, Means], "Sweep | Ablation"],
    draw: Callable[[list[dict[str, Any]]], Any],
    task: TaskSource,
    /,
    csv: str | os.PathLike[str] | None = None,
    plot: str | os.PathLike[str] | None = None,
    **options: Any,
) -> list[dict[str, Any]]:
    if plot is not None:
        check_figure_path(Path(plot), _inputs(task, options))
    if csv is not None:
        check_output(csv, _inputs(task, options))
    check_apart({"plot": plot, "CSV file": csv})
    means = Means(**{field.name: options.pop(field.name, None) for field in fields(Means)})
    study = planned(Template.of(task, options), means)
    findings = study.run()
    with _keeping(findings.lines):
        if csv is not None:
            save_runs(findings.runs, csv)
        if plot is not None:
            save_figure(draw(findings.lines), Path(plot))
    study.runner.journal.remove()  # only now: a file that could not be written loses nothing
    return findings.lines


@checking
def selftest(board: str | os.PathLike[str] = "cascade", **options: Any) -> SelfTestResult:
    """Power a machine on and test it through its bus. The keywords are those of a `Rig`."""
    if options.get("connect") is not None and options.get("layers") is None:
        raise SpecError("connections are given, but no network; add --layers, like 2-2-1")
    rig = Rig(board, **options)
    settings = rig.machine.settings
    for name in [*settings.given, *(change.name for change in settings.changes)]:
        if settings.board.catalogue[name].rules or name.startswith(("rule.", "step.")):
            raise SpecError(f"{name} has no effect on a self-test; leave it out")
    return rig.selftest()


@checking
def reproduce(
    claims: str | Iterable[str] = (),
    *,
    seed: int = 0,
    figures: str | os.PathLike[str] | None = None,
    train: TaskSource | None = None,
    test: TaskSource | None = None,
    target: str | Sequence[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> list[dict[str, Any]]:
    """Run the papers' experiments. Return a row for each claim, as `chipsim reproduce --json`."""
    from chipsim.studies import experiment
    from chipsim.studies.beats import load_beats
    from chipsim.studies.reproduce import choose_claims

    seed = whole_number(seed, "seed", high=experiment.HIGHEST_SEED)
    beats = load_beats(seed, train, test, target)
    chosen = choose_claims(claims, beats)
    experiments = [each for claim in chosen for each in claim.experiments]
    if train is not None and not any(each.task is beats.train for each in experiments):
        raise SpecError("only the claim 21-10-5 uses --train and --test; add it, or leave them out")
    drawings = None
    if figures is not None:
        from chipsim.views.paper_figures import PaperFigures

        drawings = PaperFigures(figures, chosen, input_files(train, test))
    measured = experiment.run_all(experiments, seed, progress)
    if drawings:
        drawings.draw(measured, seed)
    return [{**claim.row(measured), "seed": seed} for claim in chosen]
