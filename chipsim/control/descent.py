"""Gradient descent, on-line or in batches, whatever it is that supplies the gradient."""

from abc import abstractmethod

import numpy as np

from chipsim.bus.clock import Process
from chipsim.control.measures import Differentiates, Example, Measures
from chipsim.control.rule import Rule
from chipsim.kernels import descent
from chipsim.kernels.compiler import Array

_ROWS_AT_ONCE = 256
_SLOWEST_RATE = 0.02  # of the first, once the rate has fallen


class Descent(Rule[Measures]):
    """The controller keeps the weights in full precision, and the machine holds what it can."""

    STATE = ("weights", "_velocity", "_summed")
    LIKE = "weight-perturbation"

    def __init__(self, driver: Measures, seed: int) -> None:
        super().__init__(driver, seed)
        self.weights = np.zeros(np.count_nonzero(self.lesson.network.links))
        self._velocity = np.zeros(self.weights.size)
        self._summed = np.zeros(self.weights.size)

    def start(self, weights: Array) -> Process[None]:
        self.weights[:] = weights[self.lesson.network.links]
        return super().start(weights)

    @abstractmethod
    def gradient(self, example: Example) -> Process[tuple[Array, Array]]:
        """Return one pattern's outputs, and the gradient of its error."""

    def present(self, count: int, deadline_ns: int, next_check: int) -> Process[None]:
        driver, settings, task = self.driver, self.driver.settings, self.lesson.task
        rate, momentum = settings.real("rule.learning_rate"), settings.real("rule.momentum")
        fall, limit = settings.whole("rule.rate_fall"), driver.weight_limit
        batch = len(task.inputs) if settings.value("rule.mode") == "batch" else 1
        rows = self.rows(self.patterns, min(count, _ROWS_AT_ONCE))
        for example in driver.examples(rows):
            yield from driver.begin_pattern(self.patterns)
            outputs, gradient = yield from self.gradient(example)
            self.answers.add(outputs, example.targets)
            driver.note_verdict(self.answers)
            self._summed += gradient
            self.patterns += 1
            if self.patterns % batch == 0:
                share = max(1 - self.patterns / fall, _SLOWEST_RATE) if fall else 1.0
                descent.step(
                    self.weights,
                    self._velocity,
                    self._summed,
                    rate * share / batch,
                    momentum,
                    limit,
                )
                yield from driver.write(self.weights)
            if driver.env.now >= deadline_ns:
                break

    def recall(self, rows: Array) -> Process[Array]:
        return self.driver.respond(rows)


class Backpropagation(Descent):
    """Rumelhart's rule or, in a network with feedback, Pineda's: the references for the others."""

    def gradient(self, example: Example) -> Process[tuple[Array, Array]]:
        assert isinstance(self.driver, Differentiates)
        yield from ()
        return self.driver.differentiate(example)
