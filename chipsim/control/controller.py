"""The controller: the SimPy process that trains a machine, and decides when it has learned."""

from typing import Any

import numpy as np

from chipsim.bus.clock import Process
from chipsim.control import perturbation
from chipsim.control.annealed import AnnealedRule
from chipsim.control.descent import Backpropagation
from chipsim.control.driver import Driver
from chipsim.control.rule import Rule
from chipsim.control.tally import Score, Tally
from chipsim.kernels import keyed
from chipsim.kernels.compiler import Array
from chipsim.spec.numbers import NO_LIMIT
from chipsim.state import Stateful

FEWEST_SCORED = 400  # presentations
MOST_SCORED = 65_536  # a longer table is sampled
_ROWS_A_BAND = 128  # of initial weights, drawn together; millions at once take much memory
_RULES: dict[str, type[Rule[Any]]] = {
    "weight-perturbation": perturbation.WeightPerturbation,
    "node-perturbation": perturbation.NodePerturbation,
    "parallel-perturbation": perturbation.ParallelPerturbation,
    "backprop": Backpropagation,
    "recurrent-backprop": Backpropagation,
}


class Controller(Stateful):
    STATE = ("rule", "_checked_at", "converged", "is_set_up")

    def __init__(self, driver: Driver, seed: int) -> None:
        self.driver, self.seed = driver, seed
        self.lesson = driver.lesson
        kind = self.lesson.own_rule or _RULES.get(self.lesson.rule, AnnealedRule)
        self.rule: Rule[Any] = kind(driver, seed)
        self.rule.configure()
        self._checked_at = 0
        self.is_set_up = False
        self.converged = False

    def set_up(self, weights: Array | None = None) -> Process[None]:
        """Load the network: with these weights, those that the user wrote, or random ones."""
        self.driver.ledger.reopen()
        return self.driver.ledger.as_one("setup", self._set_up(weights))

    def _set_up(self, weights: Array | None) -> Process[None]:
        if weights is not None:
            self.driver.check_lesson_weights(weights)
        elif self.driver.has_weights:
            weights = yield from self.driver.known_weights()
        else:
            weights = self._random_weights()
        self.driver.has_weights = False
        yield from self.rule.start(weights)
        self.is_set_up = True

    def _random_weights(self) -> Array:
        network, numbers = self.lesson.network, self.driver.placement
        links = np.tril(network.links | network.links.T) if network.two_way else network.links
        bands = []
        for first in range(0, network.size, _ROWS_A_BAND):
            band = links[first : first + _ROWS_A_BAND]
            targets, sources = np.nonzero(band)
            pairs = keyed.pair_positions(numbers[first + targets], numbers[sources])
            draws = (
                keyed.draws(keyed.key(use, self.seed), pairs) for use in ("weights", "rounding")
            )
            values = self.driver.initial_weights(*draws)
            bands.append(np.zeros(band.shape, values.dtype))
            bands[-1][band] = values
        weights = np.vstack(bands)
        return (weights + weights.T) * network.links if network.two_way else weights

    def train(self, until: int, deadline_ns: int, to_convergence: bool) -> Process[None]:
        """Present patterns until there are `until` in all, the deadline passes, or it converges."""
        rule, env = self.rule, self.driver.env
        period = self.driver.settings.whole("rule.check_period")
        self.converged = False
        while rule.patterns < until and env.now < deadline_ns:
            next_check = NO_LIMIT
            if to_convergence:
                if rule.patterns % period == 0 and rule.patterns > self._checked_at:
                    yield from self._check()
                    if self.converged:
                        return
                next_check = (rule.patterns // period + 1) * period
            yield from rule.present(min(until, next_check) - rule.patterns, deadline_ns, next_check)

    def _check(self) -> Process[None]:
        """Training's own answers are free, but can be good by luck: confirm with learning off."""
        self._checked_at = self.rule.patterns
        yield from self.rule.finish()
        promising = self.rule.is_learned(self.rule.answers.recent())
        self.rule.answers.restart()
        if promising:
            score = yield from self.driver.ledger.as_one("check", self.score())
            self.converged = self.rule.is_learned(score, self.driver.CHECK_STRICTNESS)

    def score(self, most: int = MOST_SCORED) -> Process[Score]:
        """Score the driver's task over whole passes through it, or a sample of `most` rows."""
        task = self.driver.lesson.task
        size = len(task.inputs)
        count = min(-(-FEWEST_SCORED // size) * size, most)
        # Shuffled, so that a sorted file cannot lean on what the last pattern left in the network.
        rows = keyed.shuffled_rows(keyed.key("scoring", self.seed), size, 0, count)
        tally = Tally(task)
        tally.add((yield from self.rule.recall(rows)), self.driver.targets(rows))
        return tally.recent()
