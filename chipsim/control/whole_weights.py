"""Two-way synapses with whole-number weights, as the chip and the paper's simulator have."""

import numpy as np

from chipsim.control.anneals import Anneals
from chipsim.control.driver import refuse_weights
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array


class WholeWeights(Anneals):
    def initial_weights(self, uniform: Array, rounding: Array) -> Array:
        """Round at random, so that they keep their physical size however coarse the step."""
        largest, full_scale = (
            self.settings.real("rule.initial_weight"),
            self.settings.whole("chip.full_scale_units"),
        )
        if largest > full_scale:
            raise SpecError(f"rule.initial_weight is {largest:g}, but must be at most {full_scale}")
        steps = (2 * uniform - 1) * largest / self.settings.weight_step
        return np.asarray(np.floor(steps + rounding), np.int16)

    def _as_synapses(self, weights: Array, links: Array) -> tuple[Array, Array]:
        """Return each pair's one weight, and the directions that conduct: a lone 0 is cut."""
        largest = self.settings.max_weight
        refuse_weights(
            np.abs(weights) > largest,
            weights,
            f"but the chip stores -{largest} to {largest}; "
            "rescale the weights or raise chip.weight_bits",
        )
        refuse_weights(
            weights != np.rint(weights), weights, "but the chip stores whole numbers; round it"
        )
        diagonal = np.eye(len(weights), dtype=np.bool_)
        refuse_weights(diagonal & (weights != 0), weights, "but no neuron feeds itself; make it 0")
        refuse_weights(
            (weights != weights.T) & (weights != 0) & (weights.T != 0),
            weights,
            "and the other direction differs, but both share one weight; "
            "make them equal, or one 0 to cut it",
        )
        shared = np.where(weights != 0, weights, weights.T).astype(np.int16)
        return shared, links & ~diagonal & (weights == shared)

    def check_lesson_weights(self, weights: Array) -> None:
        super().check_lesson_weights(weights)
        self._as_synapses(weights, self.lesson.network.links)

    def count_at_limit(self, weights: Array) -> int:
        return int(np.count_nonzero(np.abs(weights) == self.settings.max_weight))
