"""The protocols of machines that learn by descent: being measured, and being differentiated."""

import itertools
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from chipsim.bus.clock import Process
from chipsim.control.driver import Driver
from chipsim.control.tally import Tally
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.settings import Settings


class Example(NamedTuple):
    row: int
    inputs: Array  # as shares of their range
    targets: Array  # in the outputs' units


class Trials:
    """Measurements of one pattern, each with some knobs turned and then turned back.

    Knobs are the network's weights, in the order of the matrix, and then its neurons' nodes.
    `deltas` may be changed between uses.
    """

    def __init__(self, knobs_by_trial: Sequence[Sequence[int]], reads_states: bool = False) -> None:
        self.starts = np.cumsum([0, *map(len, knobs_by_trial)])
        self.knobs = np.array([knob for knobs in knobs_by_trial for knob in knobs], np.int64)
        self.deltas = np.zeros(self.knobs.size)
        self.reads_states = reads_states  # every neuron is read in the first trial
        self._lowest_knob, self.highest_knob = (
            int(self.knobs.min(initial=0)),
            int(self.knobs.max(initial=0)),
        )

    def check(self, knobs: int) -> None:
        """Refuse trials that do not fit a network: the kernels check no index."""
        if self._lowest_knob < 0 or self.highest_knob >= knobs:
            raise SpecError(
                f"the trials turn knobs {self._lowest_knob} to {self.highest_knob}, but the "
                f"network's are 0 to {knobs - 1}: its weights, and then its nodes"
            )
        if getattr(self.deltas, "shape", None) != self.knobs.shape:
            raise SpecError(
                f"the trials' deltas are not an array of {self.knobs.size}, one for each knob; "
                "fill them in place, with `deltas[:] = ...`"
            )

    def __len__(self) -> int:
        return self.starts.size - 1

    def spans(self) -> list[range]:
        """Return each trial's places in `knobs` and `deltas`."""
        starts = self.starts.tolist()
        return [range(start, end) for start, end in itertools.pairwise(starts)]


UNPERTURBED = Trials([[]])


class Measures(Driver):
    states: Array  # as synapses see them, the bias being 1, after trials that read them

    @property
    @abstractmethod
    def largest_weight(self) -> float: ...

    @property
    def weight_limit(self) -> float:
        """The largest weight that a rule may learn: it leaves room for a perturbation."""
        perturbs = self.settings.uses("rule.perturbation")
        return self.largest_weight - (self.settings.real("rule.perturbation") if perturbs else 0)

    @abstractmethod
    def check_perturbation(self, size: float, settings: Settings) -> None:
        """Refuse a perturbation that the machine cannot make under these settings."""

    @abstractmethod
    def write(self, weights: Array) -> Process[None]:
        """Write the network's weights, in the matrix's order, as nearly as they can be held."""

    @abstractmethod
    def measure(self, example: Example, trials: Trials) -> Process[Array]:
        """Present an example. Return `outputs[trial]`, which the next call may overwrite."""

    def examples(self, rows: Array) -> Iterator[Example]:
        return map(Example, rows.tolist(), self.inputs(self.lesson.task, rows), self.targets(rows))

    def respond(self, rows: Array) -> Process[Array]:
        """Return the outputs for these rows, for scoring."""
        outputs, start_ns = np.empty(self.lesson.task.targets[rows].shape), int(self.env.now)
        for k, example in enumerate(self.examples(rows)):
            yield from self.pace_scoring(start_ns, k / rows.size)
            outputs[k] = (yield from self.measure(example, UNPERTURBED))[0]
        return outputs

    def pace_scoring(self, start_ns: int, share_done: float) -> Process[None]:
        """Wait, where a fair score must be spread over some time."""
        yield from ()

    def begin_pattern(self, pattern: int) -> Process[None]:
        """Number the coming pattern, for traces."""
        yield from ()

    def note_verdict(self, answers: Tally) -> None:
        """Show in traces whether the last answer was right, if the hardware cannot."""


class Differentiates(Measures):
    @abstractmethod
    def differentiate(self, example: Example) -> tuple[Array, Array]:
        """Return the outputs, and the gradient of their mean square error by the weights."""
