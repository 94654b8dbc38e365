"""The software board for gradient rules: an exact network, with no bus and no hardware time."""

import math

import numpy as np
import simpy

from chipsim.bus.clock import Process
from chipsim.control.driver import refuse_weights
from chipsim.control.measures import UNPERTURBED, Differentiates, Example, Trials
from chipsim.errors import RunError, SpecError
from chipsim.kernels import ideal_network as ideal
from chipsim.kernels.compiler import Array
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task

_SMALLEST_PERTURBATION = 1e-12  # below this, rounding swamps the difference


class IdealDriver(Differentiates):
    STATE = ("_knobs", "_states")

    def __init__(self, env: simpy.Environment, settings: Settings, network: Network) -> None:
        self.network = network
        targets, sources = np.nonzero(network.links)
        self._links = targets.size
        self._cores = np.zeros(1, ideal.IDEAL)
        self._knobs = np.zeros(targets.size + network.size)
        self._states = np.zeros(2 * network.size)
        self.states = np.zeros(network.size)
        self._arrays = (
            self._cores,
            np.searchsorted(targets, np.arange(network.size + 1)),
            network.feeds(targets, sources),
            self._knobs,
            self._states,
            np.zeros((2, self._knobs.size)),
        )
        super().__init__(env, settings, network.size)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        core, network = self._cores[0], self.network
        core["inputs"], core["outputs"], core["bias"] = (
            len(network.inputs),
            len(network.outputs),
            network.bias,
        )
        core["logistic"] = self._logistic = (
            settings.uses("rule.neuron") and settings.value("rule.neuron") == "logistic"
        )
        self._middle = 0.5 if self._logistic else 0.0  # outputs are reported from here
        self.full_scale = 1 - self._middle
        core["relaxation"] = settings.real("software.neuron_relaxation")
        core["error_relaxation"] = settings.real("software.error_relaxation")
        core["stability"], core["most_steps"] = (
            settings.real("software.stability"),
            settings.whole("software.most_steps"),
        )
        core["dynamics"] = ideal.RELAXING if network.has_feedback else ideal.FORWARD
        core["has_copies"] = network.connect == "elman"
        if network.connect == "continuous":
            core["dynamics"], core["steps_a_bit"] = (
                ideal.CONTINUOUS,
                settings.whole("software.steps_a_bit"),
            )
            core["relaxation"] = -math.expm1(
                -1 / (core["steps_a_bit"] * settings.real("software.time_constant"))
            )
        self._runaway = settings.real("software.runaway_weight")

    @property
    def largest_weight(self) -> float:
        return math.inf

    def check_perturbation(self, size: float, settings: Settings) -> None:
        if size < _SMALLEST_PERTURBATION:
            raise SpecError(
                f"rule.perturbation is {size:g}, which rounding would swamp; "
                f"use at least {_SMALLEST_PERTURBATION:g}"
            )

    def count_at_limit(self, weights: Array) -> int:
        return 0

    def inputs(self, task: Task, rows: Array | slice) -> Array:
        shares = super().inputs(task, rows)
        return (shares + 1) / 2 if self._logistic else shares

    def load_network(self, weights: Array) -> Process[None]:
        self._states[:] = 0
        return self.write(weights[self.network.links])

    def write(self, weights: Array) -> Process[None]:
        largest = np.abs(weights).max()
        if not largest <= self._runaway:
            size = f"{largest:.3g}" if math.isfinite(largest) else "infinity"
            raise RunError(
                f"the run diverged: a weight reached {size}, past software.runaway_weight="
                f"{self._runaway:g}; lower rule.learning_rate"
            )
        self._knobs[: self._links] = weights
        yield from ()

    def _write_weights(self, weights: Array, links: Array) -> Process[None]:
        wired = self.network.links
        refuse_weights(
            ~wired[: len(weights), : len(weights)] & (weights != 0),
            weights,
            "but the network has no such link; make it 0",
        )
        whole = yield from self.read_weights()
        whole[: len(weights), : len(weights)] = weights
        self._knobs[: self._links] = whole[wired]

    def read_weights(self) -> Process[Array]:
        weights = np.zeros(self.network.links.shape)
        weights[self.network.links] = self._knobs[: self._links]
        yield from ()
        return weights

    def _set_clamps(self, neurons: Array, levels: Array | None) -> Process[None]:
        raise SpecError(
            "software's network for gradient rules has no clamps; use score, or xor-boards"
        )

    def read_states(self) -> Process[Array]:
        yield from ()
        return (self._states[: self.neurons] - self._middle) / self.full_scale

    def _measure(self, example: Example, trials: Trials) -> Array:
        task = self.lesson.task
        trials.check(self._knobs.size)
        outputs = np.empty((len(trials), task.targets.shape[1]))
        ideal.measure(
            *self._arrays,
            example.inputs,
            trials.starts,
            trials.knobs,
            trials.deltas,
            outputs,
            self.states,
        )
        return outputs - self._middle

    def measure(self, example: Example, trials: Trials) -> Process[Array]:
        yield from ()
        return self._measure(example, trials)

    def differentiate(self, example: Example) -> tuple[Array, Array]:
        outputs, gradient = self._measure(example, UNPERTURBED)[0], np.empty(self._links)
        ideal.differentiate(*self._arrays, outputs - example.targets, gradient)
        return outputs, gradient
