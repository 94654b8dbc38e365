"""The runs of a study: one training run, repeated with other settings, dies and seeds."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple, Self, TypeAlias

from chipsim import units
from chipsim.errors import ChipsimError, SpecError, unknown
from chipsim.sim import checkpoint, repeat, whole_run
from chipsim.sim.report import subject
from chipsim.sim.request import Request
from chipsim.sim.run_options import RunOptions
from chipsim.sim.seeds import MOST_RUNS
from chipsim.spec.board import Board, load_board
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings
from chipsim.spec.task import TaskSource, load_task
from chipsim.version import VERSION, code_digest

SCORES = ("percent_correct", "test_percent_correct", "hamming_error", "mean_square_error")
MEASURED = (*SCORES, "converged", "patterns", "stopped_by", "hardware_seconds", "weights_at_limit")

_OF_THE_MACHINE = [f.name for f in fields(Request) if f.name not in ("task", "resume")]
_OF_THE_RUN = ("test", "initial_weights", "patterns", "duration", "idle")
_OF_ONE_RUN = {"resume", *(field.name for field in fields(RunOptions))} - {*_OF_THE_RUN}

Run: TypeAlias = dict[str, Any]  # plain data, as JSON holds it


class Variant(NamedTuple):
    """The settings, each with its values as written, and the impairments that are off."""

    settings: tuple[tuple[str, tuple[str, ...]], ...]
    without: tuple[str, ...]

    def lacking(self, impairments: Iterable[str], board: Board) -> "Variant":
        """Switch more impairments off, and drop the settings that size them."""
        off = {*self.without, *impairments}
        sizing = {name for name, s in board.catalogue.items() if s.impairment in off}
        kept = tuple(pair for pair in self.settings if pair[0] not in sizing)
        return Variant(kept, tuple(sorted(off)))


class Job(NamedTuple):
    variant: Variant
    die: int
    seed: int


Part: TypeAlias = list[Job]  # the runs of one die, whose mean score passes or fails


class Sample(NamedTuple):
    """The dies and seeds that every variant is tried on, and the score that passes."""

    dies: range
    seeds: range
    threshold: float

    def crossed(self, variant: Variant) -> list[Part]:
        """Give every die the same seeds."""
        return [[Job(variant, die, seed) for seed in self.seeds] for die in self.dies]

    def nested(self, variant: Variant) -> list[Part]:
        """Give each die seeds of its own, so that parts differ in luck even if not in silicon."""
        return [
            [Job(variant, die, seed + place * len(self.seeds)) for seed in self.seeds]
            for place, die in enumerate(self.dies)
        ]

    def check_size(self, variants: int) -> None:
        count = variants * len(self.dies) * len(self.seeds)
        if count > MOST_RUNS:
            raise SpecError(
                f"that is {count:,} runs, past the limit of {MOST_RUNS:,}; "
                "use fewer points, dies or runs"
            )


@dataclass(frozen=True)
class Template:
    """What the runs share. Every file has been read, so a worker needs none and sees no edit."""

    request: Request
    options: RunOptions
    base: Variant
    code: str

    @classmethod
    def of(cls, task: TaskSource, keywords: Mapping[str, Any]) -> Self:
        given = {name: value for name, value in keywords.items() if value is not None}
        for name in given:
            if name in _OF_ONE_RUN:
                raise SpecError(f"{name} is for a single run; give it to chipsim.train")
            if name not in (*_OF_THE_MACHINE, *_OF_THE_RUN):
                raise unknown("option", name, [*_OF_THE_MACHINE, *_OF_THE_RUN, "dies", "runs"])
        options = RunOptions(**{name: given.pop(name) for name in _OF_THE_RUN if name in given})
        request = Request(task=task, **given)
        saved = None if request.load is None else checkpoint.read(request.load)
        loaded = load_task(task, request.target, saved.header.scaling if saved else None)
        if options.test is not None:
            options = replace(options, test=load_task(options.test, scaling=loaded.scaling))
        base = Variant(_written(request.settings), _listed(request.without))
        request = replace(
            request,
            task=loaded,
            target=None,
            board=None if request.board is None else load_board(request.board),
            load=saved,
            faults=_listed(request.faults),
            settings={},
            without=(),
        )
        return cls(request, options, base, code_digest())

    def on_one_board(self, variant: Variant) -> Self:
        """Settle the board, which the settings' names can decide, and spell out `without`."""
        board = self._request(variant).chosen_board()
        without = tuple(sorted(Settings.of(board, {}, self.base.without).without))
        request = replace(self.request, board=board)
        return replace(self, request=request, base=self.base._replace(without=without))

    @property
    def board(self) -> Board:
        return self.request.chosen_board()

    @property
    def impairments(self) -> list[str]:
        """Those that the board has, and that are not switched off."""
        return sorted(Settings.of(self.board, {}, "all").without - {*self.base.without})

    def sample(self, dies: object, runs: object, threshold: object) -> Sample:
        def counting(first: object, count: object, name: str, plural: str) -> range:
            start = whole_number(first or 0, name, high=2**62)
            return range(start, start + whole_number(count, plural, low=1, high=MOST_RUNS))

        return Sample(
            counting(self.request.die, dies, "die", "dies"),
            counting(self.request.seed, runs, "seed", "runs"),
            _percent(threshold),
        )

    def _request(self, variant: Variant) -> Request:
        return replace(self.request, settings=dict(variant.settings), without=variant.without)

    def check(self, variant: Variant) -> dict[str, Any]:
        """Refuse a variant that cannot run. Return what it takes to run it again."""
        machine = whole_run.check(self._request(variant), self.options)
        lesson = machine.driver.lesson
        asked = repeat.note(self.request, self.options, lesson)
        scored_on = "percent correct" + (f" on {asked['test']}" if "test" in asked else "")
        if idle := asked.get("idle"):
            scored_on += f" after {','.join(_listed(idle)).split(',')[-1].strip()} idle"
        return {
            **subject(machine, lesson),
            "scored_on": scored_on,
            "without": list(variant.without),
            "faults": list(map(str, machine.description.faults)),
            "asked": asked,
            "resolved_settings": machine.settings.as_options(
                lesson.rule, lesson.network.behaves_as
            ),
            "version": VERSION,
        }

    def __call__(self, job: Job) -> Run:
        """Train once. A run that fails scores nothing, and says why."""
        if code_digest() != self.code:
            raise SpecError(
                "a worker runs other chipsim code than this process; "
                "install the same chipsim for both, and restart them"
            )
        request = replace(self._request(job.variant), die=job.die, seed=job.seed)
        try:
            result = whole_run.run(request, self.options).as_dict()
        except ChipsimError as error:
            nothing = dict.fromkeys(MEASURED)
            return {"score": 0.0, **nothing, "retention": [], "warnings": [], "error": str(error)}
        last = [result, *result["retention"]][-1]
        score = last["percent_correct" if self.options.test is None else "test_percent_correct"]
        kept = {key: result[key] for key in (*MEASURED, "retention", "warnings")}
        return {"score": score, **kept, "error": None}


def _listed(names: str | Iterable[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _written(settings: Mapping[str, object]) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return tuple(
        (str(name).strip().lower(), tuple(map(str, v if isinstance(v, list | tuple) else [v])))
        for name, v in settings.items()
    )


def _percent(threshold: object) -> float:
    percent = units.exact(str(threshold).strip().removesuffix("%"), "", "threshold")
    if not 0 <= percent <= 100:
        raise SpecError(f"threshold is {threshold}, but must be a percentage from 0 to 100")
    return float(percent)
