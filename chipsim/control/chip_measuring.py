"""Perturbation on the learning chip: each nudge is a synapse rewritten over the bus.

The synapses' backward directions are cut, and the gain is kept low so that outputs are graded.
A node is nudged through its synapse from the bias.
"""

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Process
from chipsim.control import chip_synapses, program
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.measures import Example, Measures, Trials
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Settings

_SETTLE = program.recall(program.SETTLE)


class MeasuringChipDriver(ChipDriver, Measures):
    STATE = ("_wanted", "_stored")
    _wanted: Array | None = None  # the rule's weights
    _stored: Array | None = None  # what the chips hold: whole numbers, perhaps perturbed

    def attach(self, lesson: Lesson) -> None:
        network = lesson.network
        if not network.two_way and (network.has_feedback or lesson.task.steps > 1):
            raise SpecError(
                f"{lesson.rule} cannot train {lesson.task.name} with {network.connect} "
                "connections on the learning chip, which has one weight for both directions and "
                "no holds for a sequence; use --board xor-boards"
            )
        is_new = self._lesson is None or self._lesson.network != network
        super().attach(lesson)
        if is_new and not network.two_way:
            targets, sources = np.nonzero(network.links)
            self._links = chip_synapses.Links(self.placement[targets], self.placement[sources])
            self._wanted, self._stored = np.zeros(targets.size), np.zeros(targets.size)
            self._link_of_knob = np.concatenate(
                [np.arange(targets.size), np.zeros(network.size, np.int64)]
            )
            from_bias = np.flatnonzero(sources == network.bias)
            self._link_of_knob[targets.size + targets[from_bias]] = from_bias
        elif is_new:
            self._wanted = self._stored = None

    @property
    def largest_weight(self) -> float:
        return self.settings.max_weight

    def check_perturbation(self, size: float, settings: Settings) -> None:
        halves = 2 if settings.value("rule.difference") == "central" else 1
        if size % halves or not halves <= size < self.largest_weight:
            raise SpecError(
                f"rule.perturbation is {size:g}, but the chip moves a weight by whole steps; "
                f"use {'an even' if halves == 2 else 'a whole'} number from {halves} to "
                f"{self.largest_weight - 1:g}"
            )

    def count_at_limit(self, weights: Array) -> int:
        return int(np.count_nonzero(np.abs(weights) >= self.weight_limit))

    def load_network(self, weights: Array) -> Process[None]:
        if self._wanted is not None and self._stored is not None:
            self._wanted[:] = self._stored[:] = weights[self.lesson.network.links]
        return super().load_network(weights)

    def begin_pattern(self, pattern: int) -> Process[None]:
        return self.bus.write(
            registers.GENERATOR, registers.COUNTERS, registers.COUNTERS.word.pack(presented=pattern)
        )

    def _store(self, weights: Array) -> Process[None]:
        assert self._stored is not None
        changed = np.flatnonzero(weights != self._stored)
        self._stored[:] = weights
        return self._links.write(self.bus, changed, weights)

    def write(self, weights: Array) -> Process[None]:
        assert self._wanted is not None
        self._wanted[:] = np.rint(weights)
        return self._store(self._wanted)

    def measure(self, example: Example, trials: Trials) -> Process[Array]:
        assert self._wanted is not None
        outputs = np.empty((len(trials), self.lesson.network.layers[-1]))
        for trial, span in enumerate(trials.spans()):
            weights = self._wanted.copy()
            weights[self._link_of_knob[trials.knobs[span]]] += trials.deltas[span]
            yield from self._store(np.clip(weights, -self.largest_weight, self.largest_weight))
            yield from self._play_once(_SETTLE, example.row)
            outputs[trial] = (yield from self.collect(1))[0]
            if trials.reads_states and not trial:
                states = (yield from self.read_states())[self.placement]
                self.states = np.clip(states / self._linear_share, -1, 1)
        yield from self._store(self._wanted)
        return outputs

    def respond(self, rows: Array) -> Process[Array]:
        return self.recall(_SETTLE, rows)
