"""What the controller needs of a learning rule."""

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from chipsim.bus.clock import Process
from chipsim.control.driver import Driver
from chipsim.control.tally import Score, Tally
from chipsim.kernels import keyed
from chipsim.kernels.compiler import Array
from chipsim.spec.settings import Settings
from chipsim.state import Stateful

Protocol = TypeVar("Protocol", bound=Driver)
_NARROWEST_CURVE_BIN = 16  # patterns


class Rule(Stateful, ABC, Generic[Protocol]):
    """A rule keeps what it must remember in STATE, never in a generator's locals."""

    STATE: ClassVar[tuple[str, ...]] = ("patterns", "answers")
    LIKE: ClassVar[str] = "mean-field"  # a user's rule gets this one's board, network and settings

    def __init__(self, driver: Protocol, seed: int) -> None:
        self.driver, self.seed = driver, seed
        self.lesson = driver.lesson
        self.patterns = 0  # presented so far
        task = self.lesson.task
        self.answers = Tally(task, min(len(task.inputs), _NARROWEST_CURVE_BIN))
        self._order = keyed.key("order", seed)

    def check(self, settings: Settings) -> None:
        """Refuse settings that the rule could not run with, now or after a timed change."""

    def configure(self) -> None:
        """Take on the driver's settings: before the first pattern, and whenever they change."""

    def rows(self, first: int, count: int) -> Array:
        """Return the task's rows for these presentations: shuffled anew each epoch."""
        return keyed.shuffled_rows(self._order, len(self.lesson.task.inputs), first, count)

    def start(self, weights: Array) -> Process[None]:
        return self.driver.load_network(weights)

    @abstractmethod
    def present(self, count: int, deadline_ns: int, next_check: int) -> Process[None]:
        """Learn from 1 to `count` more patterns, and add their answers to `answers`.

        Stop at the first pattern boundary past the deadline. `count` and the deadline only pause
        the run, and must not shape it; `next_check` is the pattern count that it may plan up to.
        """

    def finish(self) -> Process[None]:
        """Bring `answers` up to date, before the machine is used for something else."""
        yield from ()

    @abstractmethod
    def recall(self, rows: Array) -> Process[Array]:
        """Return the outputs for these rows of the driver's task, with learning off."""

    def is_learned(self, score: Score, strictness: float = 1) -> bool:
        """Say whether the criterion holds, with errors counted `strictness` times."""
        settings = self.driver.settings
        verdicts = [
            error * strictness < settings.real(name)
            for name, error in (
                ("rule.target_error", score.mean_square_error),
                ("rule.sensitivity", score.worst_error),
            )
            if settings.uses(name)
        ]
        return all(verdicts) if verdicts else score.percent_correct == 100

    @property
    def criterion(self) -> str:
        settings = self.driver.settings
        wordings = {
            "rule.target_error": "mean square error below {:g}" + self.driver.ERROR_UNIT,
            "rule.sensitivity": "every output within {:g} of its target",
        }
        parts = [
            text.format(settings.real(name))
            for name, text in wordings.items()
            if settings.uses(name)
        ]
        return " and ".join(parts) or "100% correct"
