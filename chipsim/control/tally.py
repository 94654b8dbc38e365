"""Scores, and the learning curve that training adds its own answers to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from chipsim.by_key import ByKey
from chipsim.kernels import scoring
from chipsim.kernels.compiler import Array
from chipsim.spec.task import Task
from chipsim.state import Stateful

MOST_CURVE_POINTS = 1000


@dataclass(frozen=True)
class Score(ByKey):
    percent_correct: float
    hamming_error: float  # wrong bits a pattern
    mean_square_error: float
    presentations: int
    worst_error: float = 0

    @classmethod
    def of(cls, tally: Array) -> "Score":
        count, correct, wrong_bits, square_error = tally[:4].tolist()
        return cls(
            100 * correct / count,
            wrong_bits / count,
            square_error / count,
            int(count),
            *tally[4:5].tolist(),
        )


class Tally(Stateful):
    """Answers, added up since `restart` and in bins that widen as the run grows."""

    STATE = ("_recent", "_bins", "_width", "seen")

    def __init__(self, task: Task, bin_patterns: int = 1) -> None:
        self._by_largest, self._outputs = task.labels is not None, task.widths[1]
        self._answers_a_pattern = task.steps - task.unscored_steps  # each bit of a sequence is one
        self._width = bin_patterns * self._answers_a_pattern
        self._recent = np.zeros(6)
        self._bins = np.zeros((MOST_CURVE_POINTS, 4))
        self.seen = 0
        self._watched_from: int | None = None
        self.first_wrong: int | None = None

    def watch_for_wrong(self, from_pattern: int) -> None:
        """Note in `first_wrong` the first pattern from this one on that has a wrong answer."""
        self._watched_from = from_pattern * self._answers_a_pattern

    def _look_for_wrong(self, outputs: Array, targets: Array, from_answer: int) -> None:
        for k in range(max(from_answer - self.seen, 0), len(outputs)):
            if not scoring.is_correct(outputs[k], targets[k], 0.0, self._by_largest):
                self.first_wrong, self._watched_from = (
                    (self.seen + k) // self._answers_a_pattern,
                    None,
                )
                return

    def add(self, outputs: Array, targets: Array) -> None:
        outputs, targets = outputs.reshape(-1, self._outputs), targets.reshape(-1, self._outputs)
        if self._watched_from is not None:
            self._look_for_wrong(outputs, targets, self._watched_from)
        self._width = scoring.add_up(
            outputs, targets, self._by_largest, self._recent, self._bins, self._width, self.seen
        )
        self.seen += len(outputs)

    @property
    def last_correct(self) -> float:
        return float(self._recent[scoring.LAST_CORRECT])

    def recent(self) -> Score:
        return Score.of(self._recent)

    def restart(self) -> None:
        self._recent[:] = 0

    def curve(self) -> list[dict[str, float]]:
        points, patterns = [], 0
        for tally in self._bins[self._bins[:, scoring.PATTERNS] > 0]:
            point = Score.of(tally).as_dict()
            patterns += point.pop("presentations") // self._answers_a_pattern
            del point["worst_error"]
            points.append({"patterns": patterns, **point})
        return points


def merged(curve: Sequence[Mapping[str, float]], error: str, firsts: Array) -> Array:
    """Join points from each of `firsts` on. Return rows of patterns, percent and error."""
    ends, *scores = (
        np.array([point[key] for point in curve]) for key in ("patterns", "percent_correct", error)
    )
    counts = np.diff(ends, prepend=0)
    totals = np.add.reduceat([counts, *(score * counts for score in scores)], firsts, axis=1)
    return np.vstack([np.cumsum(totals[0]), totals[1:] / totals[0]])
