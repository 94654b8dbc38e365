"""Gradients by finite differences: Jabri and Flower's weight perturbation, and its relatives."""

from abc import abstractmethod
from collections.abc import Sequence

import numpy as np

from chipsim.bus.clock import Process
from chipsim.control.descent import Descent
from chipsim.control.measures import Example, Measures, Trials
from chipsim.kernels import descent, keyed
from chipsim.kernels.compiler import Array
from chipsim.spec.settings import Settings


class Perturbation(Descent):
    """Measures the slope of the error along some directions, each of which turns a few knobs.

    The first trial is unperturbed. The forward difference then adds one for each direction; the
    central one adds two, half a perturbation either way.
    """

    READS_STATES = False

    @abstractmethod
    def directions(self) -> Sequence[Sequence[int]]: ...

    def check(self, settings: Settings) -> None:
        for stage in settings.stages():
            self.driver.check_perturbation(stage.real("rule.perturbation"), stage)

    def configure(self) -> None:
        settings = self.driver.settings
        self.check(settings)
        self.size = settings.real("rule.perturbation")
        self._central = settings.value("rule.difference") == "central"
        self._sides = np.array([[0.5], [-0.5]] if self._central else [[1.0]]) * self.size
        self.trials = Trials([[], *list(self.directions()) * len(self._sides)], self.READS_STATES)
        self._errors = np.zeros(len(self.trials))
        self.point(1.0)

    def point(self, signs: Array | float) -> None:
        self.trials.deltas.reshape(len(self._sides), -1)[:] = self._sides * signs

    def slopes(self, example: Example) -> Process[tuple[Array, Array]]:
        outputs = yield from self.driver.measure(example, self.trials)
        errors = self._errors
        descent.mean_square_errors(outputs, example.targets, errors)
        if self._central:
            raised, lowered = errors[1:].reshape(2, -1)
            return outputs[0], (raised - lowered) / self.size
        return outputs[0], (errors[1:] - errors[0]) / self.size


class WeightPerturbation(Perturbation):
    """Figure 1 of the paper: nudge each weight in turn, and see what the error does."""

    def directions(self) -> Sequence[Sequence[int]]:
        return [[weight] for weight in range(self.weights.size)]

    def gradient(self, example: Example) -> Process[tuple[Array, Array]]:
        return self.slopes(example)


class NodePerturbation(Perturbation):
    """Madaline Rule III: nudge each neuron's summing node, and share the slope by its inputs."""

    READS_STATES = True

    def directions(self) -> Sequence[Sequence[int]]:
        targets, self._sources = np.nonzero(self.lesson.network.links)
        neurons, self._nodes = np.unique(targets, return_inverse=True)
        return [[self.weights.size + neuron] for neuron in neurons]

    def gradient(self, example: Example) -> Process[tuple[Array, Array]]:
        outputs, slopes = yield from self.slopes(example)
        return outputs, slopes[self._nodes] * self.driver.states[self._sources]


class ParallelPerturbation(Perturbation):
    """Nudge all weights at once, with random signs. The one slope is right on average for each."""

    def __init__(self, driver: Measures, seed: int) -> None:
        super().__init__(driver, seed)
        self._stream = keyed.key("perturbation signs", seed)
        self._signs = np.zeros(self.weights.size)

    def directions(self) -> Sequence[Sequence[int]]:
        return [range(self.weights.size)]

    def gradient(self, example: Example) -> Process[tuple[Array, Array]]:
        descent.draw_signs(self._stream, self.patterns, self._signs)
        self.point(self._signs)
        outputs, slope = yield from self.slopes(example)
        return outputs, slope * self._signs
