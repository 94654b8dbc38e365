"""What every driver offers. A method that touches the machine is a process: `yield from` it."""

import numbers
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import ClassVar

import numpy as np
import numpy.typing as npt
import simpy

from chipsim.bus.clock import Process
from chipsim.control.ledger import Ledger
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task
from chipsim.state import Stateful


class Driver(Stateful, ABC):
    STATE: ClassVar[tuple[str, ...]] = ("ledger", "has_weights")
    STEPS: ClassVar[Sequence[str]] = ()  # the accounts of its hardware time
    ERROR_UNIT = ""
    CHECK_STRICTNESS = 1.0  # above 1 where readings are noisy, so that a pass can be repeated
    full_scale = 1.0  # of an output

    def __init__(self, env: simpy.Environment, settings: Settings, neurons: int) -> None:
        self.env = env
        self.neurons = neurons
        self.ledger = Ledger(env, self.STEPS)
        self.has_weights = False  # the user wrote some, so training starts from them
        self._lesson: Lesson | None = None
        self.configure(settings)

    def configure(self, settings: Settings) -> None:
        self.settings = settings

    @property
    def lesson(self) -> Lesson:
        if self._lesson is None:
            raise SpecError("this step needs a task; call rig.load(task) first")
        return self._lesson

    def attach(self, lesson: Lesson) -> None:
        """Tell the driver what it will be asked to present. Nothing is sent yet."""
        self.placement = self.place(lesson.network)
        self._lesson = lesson

    def place(self, network: Network) -> Array:
        """Return the machine's number for each of the network's neurons."""
        return np.arange(network.size)

    # For the rules: weights by the network's own numbers, and data in the machine's range.

    def initial_weights(self, uniform: Array, rounding: Array) -> Array:
        """Return weights within +-rule.initial_weight, from two numbers in 0..1 for each."""
        return np.asarray((2 * uniform - 1) * self.settings.real("rule.initial_weight"))

    @abstractmethod
    def load_network(self, weights: Array) -> Process[None]:
        """Connect the lesson's network with these weights, and nothing else."""

    def network_weights(self) -> Process[Array]:
        weights = yield from self.read_weights()
        return np.asarray(weights[np.ix_(self.placement, self.placement)])

    def known_weights(self) -> Process[Array]:
        """Return the weights to start a lesson from, refusing those that it would change."""
        everywhere = yield from self.read_weights()
        places, wired = np.ix_(self.placement, self.placement), np.zeros(everywhere.shape, np.bool_)
        wired[places] = self.lesson.network.links
        self._refuse_unwired(everywhere, wired)
        return np.asarray(everywhere[places])

    def check_lesson_weights(self, weights: Array) -> None:
        """Refuse weights, by the network's own numbers, that cannot be loaded as they are."""
        network = self.lesson.network
        if weights.shape != network.links.shape:
            raise SpecError(
                f"the initial weights have shape {weights.shape}, "
                f"but {network} with its bias needs {network.links.shape}"
            )
        self._refuse_unwired(weights, network.links)

    def _refuse_unwired(self, weights: Array, wired: Array) -> None:
        network = self.lesson.network
        problem = f"but {network}, {network.connect}, has no such link; make it 0, "
        problem += "or choose other connections"
        refuse_weights(~wired & (weights != 0), weights, problem)
        if network.two_way:
            problem = (
                "and the other direction differs, but a lesson's links are two-way; make them equal"
            )
            refuse_weights((weights != weights.T) & wired & wired.T, weights, problem)

    @abstractmethod
    def count_at_limit(self, weights: Array) -> int:
        """Return how many entries of a weight matrix can grow no further."""

    def inputs(self, task: Task, rows: Array | slice) -> Array:
        """Return inputs as shares of their range, saturating beyond it."""
        return np.asarray(np.clip(self._unlimited(task, rows), -1, 1), np.float64)

    def count_saturated(self, task: Task) -> int:
        return int(np.count_nonzero(np.abs(self._unlimited(task, slice(None))) > 1))

    def _unlimited(self, task: Task, rows: Array | slice) -> Array:
        if task.digital.all():
            return np.asarray(task.inputs[rows])
        spans = np.where(task.digital, 1, self.settings.real("rule.input_span")).astype(np.float32)
        return np.asarray(task.inputs[rows] / spans)

    def targets(self, rows: Array) -> Array:
        """Return the lesson's targets in the units of the machine's outputs."""
        level = (
            self.settings.real("rule.target_level")
            if self.settings.uses("rule.target_level")
            else 1
        )
        return np.asarray(self.lesson.task.targets[rows], np.float64) * (level * self.full_scale)

    # For people: the machine's own neuron numbers.

    def write_weights(
        self, matrix: npt.ArrayLike, connected: npt.ArrayLike | None = None
    ) -> Process[None]:
        """Write `matrix[i][j]`, from neuron j to neuron i. A smaller matrix fills the corner.

        Every pair in it is connected and can learn, unless `connected` says otherwise.
        """
        weights = square_matrix(matrix)
        self._checked_neuron(max(len(weights) - 1, 0))
        try:
            links = np.array(
                np.ones_like(weights, bool) if connected is None else connected, np.bool_
            )
        except ValueError:
            raise SpecError("connected is not a matrix; give rows of one length") from None
        if links.shape != weights.shape:
            raise SpecError(
                f"connected has shape {links.shape}; give it the weights', {weights.shape}"
            )
        refuse_weights(~links & (weights != 0), weights, "but is not connected; make it 0")
        yield from self._write_weights(weights, links)
        self.has_weights = True

    @abstractmethod
    def _write_weights(self, weights: Array, links: Array) -> Process[None]: ...

    @abstractmethod
    def read_weights(self) -> Process[Array]: ...

    def clamp(self, levels: Mapping[int, float]) -> Process[None]:
        """Force neurons to states from -1 to +1."""
        if not isinstance(levels, Mapping):
            raise SpecError(
                f"the clamps are {levels!r}; give neurons with their states, like {{0: +1}}"
            )
        for neuron, level in levels.items():
            if not (isinstance(level, numbers.Real) and level <= 1) or level < -1:
                raise SpecError(
                    f"the clamp on neuron {neuron} is {level!r:.80}; give a state from -1 to +1"
                )
        neurons = np.array([self._checked_neuron(neuron) for neuron in levels], np.int64)
        yield from self._set_clamps(neurons, np.array(list(levels.values()), np.float64))

    def release(self, neurons: int | Iterable[int] | None = None) -> Process[None]:
        """Unclamp these neurons, or all."""
        neurons = neurons if neurons is None or isinstance(neurons, Iterable) else [neurons]
        chosen = range(self.neurons) if neurons is None else map(self._checked_neuron, neurons)
        yield from self._set_clamps(np.array(sorted(set(chosen)), np.int64), None)

    @abstractmethod
    def _set_clamps(self, neurons: Array, levels: Array | None) -> Process[None]: ...

    def leave_lesson(self) -> Process[None]:
        """Let the network run freely again after training, with its outputs released."""
        yield from ()

    @abstractmethod
    def read_states(self) -> Process[Array]:
        """Return every neuron's state, from -1 to +1."""

    def wait(self, duration: str) -> Process[None]:
        duration_ns = self.settings.time_ns(duration, "the wait")
        return self.wait_ns(duration_ns)

    def wait_ns(self, duration_ns: int) -> Process[None]:
        yield self.env.timeout(duration_ns)
        self.ledger.charge("idle", duration_ns)

    def _checked_neuron(self, neuron: int) -> int:
        is_whole = isinstance(neuron, numbers.Integral) and not isinstance(neuron, bool)
        if not is_whole or not 0 <= int(neuron) < self.neurons:
            raise SpecError(
                f"there is no neuron {neuron!r}: {self.settings.board.name} has {self.neurons} "
                f"neurons; use 0 to {self.neurons - 1}"
            )
        return int(neuron)


def square_matrix(matrix: npt.ArrayLike) -> Array:
    try:
        weights = np.array(matrix, np.float64)
    except (TypeError, ValueError, OverflowError):
        raise SpecError(
            "the weights are not a matrix of numbers; give rows of one length"
        ) from None
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        raise SpecError(f"the weights have shape {weights.shape}; give a square matrix")
    refuse_weights(~np.isfinite(weights), weights, "which is no number; give a finite one")
    return weights


def refuse_weights(faulty: Array, weights: Array, problem: str) -> None:
    """Refuse the first weight that is marked as faulty."""
    if faulty.any():
        i, j = np.argwhere(faulty)[0]
        raise SpecError(f"weight[{i}, {j}] is {weights[i, j]:g}, {problem}")
