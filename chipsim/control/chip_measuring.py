"""Perturbation on the learning chip: each nudge is a synapse rewritten over the bus.

The synapses' backward directions are cut, and the gain is kept low so that outputs are graded.
A node is nudged through its synapse from the bias.
"""

import numpy as np

from chipsim.bus import registers
from chipsim.bus.clock import Process
from chipsim.bus.rounds import Rounds
from chipsim.control import program
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.chip_links import ChipLinks
from chipsim.control.measures import Example, Measures, Trials
from chipsim.errors import SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Settings

_SETTLE = program.recall(program.SETTLE)
_NO_TRIALS, _NO_ROUNDS = Trials([]), Rounds()
_UNKNOWN = 256  # no synapse holds this, so each will be rewritten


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
            self._links = ChipLinks(network, self.placement, self.layout.chips)
            self._wanted, self._stored = np.zeros((2, np.count_nonzero(network.links)))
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

    def _send(self, rounds: Rounds, trials: Trials, first: int = 0) -> Process[bytes]:
        """Play rounds, with the rewrites that their trials need."""
        assert self._wanted is not None and self._stored is not None
        try:
            rewrites, words = self._links.changes(
                self._wanted,
                self._stored,
                self.largest_weight,
                trials,
                first,
                first + rounds.measured,
            )
            if not (words or rounds.measured):
                return b""
            return (yield from self._player.play(rewrites, words, rounds))
        except BaseException:
            self._stored[:] = _UNKNOWN  # it has run ahead of the chips
            raise

    def write(self, weights: Array) -> Process[None]:
        np.rint(weights, out=self._wanted)
        yield from self._send(_NO_ROUNDS, _NO_TRIALS)

    def measure(self, example: Example, trials: Trials) -> Process[Array]:
        play = yield from self._ready(self._assembled(_SETTLE), example.row)
        captures = b""
        first = int(trials.reads_states and len(trials) > 0)
        if first:
            captures = yield from self._play_trials(play, trials, 0, 1)
            states = (yield from self.read_states())[self.placement]
            self.states = np.clip(states / self._linear_share, -1, 1)
        captures += yield from self._play_trials(play, trials, first, len(trials))
        outputs = self._levels(registers.CAPTURES, captures)
        return outputs.reshape(-1, self.lesson.network.layers[-1])

    def _play_trials(self, play: bytes, trials: Trials, first: int, end: int) -> Process[bytes]:
        settle, outputs = self._assembled(_SETTLE), self.lesson.network.layers[-1]
        rounds = Rounds(end - first, play, settle.duration_ns, outputs)
        captures = yield from self._send(rounds, trials, first)
        self.ledger.charge_all(settle.ns_by_step, end - first)
        return captures

    def respond(self, rows: Array) -> Process[Array]:
        return self.recall(_SETTLE, rows)
