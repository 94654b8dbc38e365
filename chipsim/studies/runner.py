"""Getting a study's runs done: those not yet kept, on the cores or on a cluster."""

import os
import uuid
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from chipsim.errors import SpecError
from chipsim.spec.numbers import whole_number
from chipsim.studies.cluster import map_on_cluster
from chipsim.studies.journal import Journal
from chipsim.studies.parallel import map_on_workers
from chipsim.studies.template import Job, Part, Run, Template

MOST_WORKERS = 1024


class StudyProgress(NamedTuple):
    done: int  # runs
    total: int  # this can grow on the way
    kept: int  # of those done, the ones that an earlier, interrupted study had finished


@dataclass(frozen=True, kw_only=True)
class Means:
    """How the runs get done. None of this changes a result."""

    jobs: int | None = None
    scheduler: str | None = None
    keep_in: str | os.PathLike[str] | None = None
    progress: Callable[[StudyProgress], None] | None = None


class Runner:
    def __init__(self, template: Template, plan: object, means: Means) -> None:
        """`plan` tells this study from others of the same template."""
        if means.jobs is not None and means.scheduler is not None:
            raise SpecError("--jobs counts this computer's workers; leave it out with --scheduler")
        self._workers = (
            None if means.jobs is None else whole_number(means.jobs, "jobs", 1, MOST_WORKERS)
        )
        self._template, self._means = template, means
        # Nothing can tell whether the user's own rule, or code that it calls, has been edited.
        is_own_rule = isinstance(template.request.rule, type)
        self.journal = Journal(uuid.uuid4() if is_own_rule else (template, plan), means.keep_in)
        self._done: dict[Job, Run] = {}
        self._kept = 0

    def finish(self, groups: Iterable[list[Part]]) -> None:
        """Do these runs. Groups take turns, so that slow ones do not all fall to one worker."""
        in_turn = chain.from_iterable(zip_longest(*map(chain.from_iterable, groups)))
        waiting = []
        for job in dict.fromkeys(job for job in in_turn if job and job not in self._done):
            if kept := self.journal.find(job):
                self._done[job] = kept
                self._kept += 1
            else:
                waiting.append(job)
        total = len(self._done) + len(waiting)
        self._report(total)
        if waiting:
            with closing(self._spread(waiting)) as finished:
                for job, run in finished:
                    self.journal.add(job, run)
                    self._done[job] = run
                    self._report(total)

    def runs(self, parts: list[Part]) -> list[list[Run]]:
        return [[self._done[job] for job in part] for part in parts]

    def _report(self, total: int) -> None:
        if self._means.progress:
            self._means.progress(StudyProgress(len(self._done), total, self._kept))

    def _spread(self, jobs: list[Job]) -> Generator[tuple[Job, Run], None, None]:
        if self._means.scheduler is not None:
            yield from map_on_cluster(self._template, jobs, self._means.scheduler)
            return
        workers = 1 if len(jobs) == 1 else self._workers
        with closing(map_on_workers(self._template, jobs, workers)) as runs:
            yield from zip(jobs, runs, strict=True)
