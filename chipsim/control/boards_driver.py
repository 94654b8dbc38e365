"""The PC's driver of the synapse and neuron boards. It knows them only by A/D readings."""

import itertools
from collections.abc import Iterable
from typing import ClassVar, NamedTuple

import numpy as np

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.bus.io_port import Batch, IoPort, listing
from chipsim.control.driver import refuse_weights
from chipsim.control.measures import Example, Measures, Trials
from chipsim.control.tally import Tally
from chipsim.errors import SpecError
from chipsim.kernels.boards_port import CONVERT, MEASURE, PACE, STROBE, SWITCH, WAIT, WRITE
from chipsim.kernels.compiler import Array
from chipsim.spec.harness import Harness, converter_step_v
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Settings


class _Measurement(NamedTuple):
    """A batch that makes some trials, and views of its numbers."""

    batch: Batch
    weights_v: Array
    inputs_v: Array
    deltas_v: Array
    outputs_v: Array
    states_v: Array


class BoardsDriver(Measures):
    STEPS = ("write", "settle", "convert", "refresh_wait")
    STATE: ClassVar[tuple[str, ...]] = ("weights_v", "clamped", "_in_lesson")
    ERROR_UNIT = " V^2"
    CHECK_STRICTNESS = 1.1

    def __init__(self, port: IoPort, settings: Settings, harness: Harness) -> None:
        self.port, self.harness, self.network = port, harness, harness.network
        self.full_scale = settings.real("signal.range")
        self.weights_v = np.zeros(harness.links)  # the PC's copy, in the order of the matrix
        self._in_lesson = False  # the clamps and ports are as the lesson needs them
        self.clamped = np.isin(
            np.arange(self.network.size), [*self.network.inputs, self.network.bias]
        )
        self._all_weights = Batch.of(listing(WRITE, harness.hold_of_link))
        super().__init__(port.env, settings, harness.network.size)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._measurements: dict[Trials, _Measurement] = {}

    def attach(self, lesson: Lesson) -> None:
        self.harness.check_bit_time(self.settings)
        super().attach(lesson)

    def play(self, batch: Batch) -> Process[None]:
        self.ledger.charge_steps((yield from self.port.play(batch)))

    def play_each(self, accesses: Iterable[tuple[int, int, float]]) -> Process[Array]:
        """Play (operation, part, number) for each, and return the numbers afterwards."""
        listed = np.fromiter(itertools.chain.from_iterable(accesses), np.float64)
        return self.play_listed(listed.reshape(-1, 3))

    def play_listed(self, listed: Array) -> Process[Array]:
        """Do as `play_each`, with an access in each row."""
        batch = Batch.of(listed)
        yield from self.play(batch)
        return batch.values[1:]

    def begin_pattern(self, pattern: int) -> Process[None]:
        self.port.mark("controller.pattern", pattern)
        yield from ()

    def note_verdict(self, answers: Tally) -> None:
        if self.port.recorder:
            self.port.mark("controller.correct", answers.last_correct)

    def pace_scoring(self, start_ns: int, share_done: float) -> Process[None]:
        """Spread a score over a refresh period, to meet weights at every stage of droop."""
        early_ns = (
            start_ns + int(share_done * self.settings.whole("refresh.period")) - int(self.env.now)
        )
        if early_ns > 0:
            yield self.env.timeout(early_ns)

    # Weights

    @property
    def largest_weight(self) -> float:
        return self.full_scale

    def check_perturbation(self, size: float, settings: Settings) -> None:
        step_v = converter_step_v(settings, "dac")
        if not step_v <= size <= self.full_scale / 2:
            raise SpecError(
                f"rule.perturbation is {units.show(size, 'V')}, but must be from one D/A step, "
                f"{units.show(step_v, 'V')}, to {units.show(self.full_scale / 2, 'V')}; "
                "change it, or dac.bits"
            )

    def count_at_limit(self, weights: Array) -> int:
        # Nearly will do: a capacitor stops short after a swing from one limit to the other.
        slack_v = max(4 * converter_step_v(self.settings, "dac"), self.full_scale / 100)
        return int(np.count_nonzero(np.abs(weights) >= self.weight_limit - slack_v))

    def load_network(self, weights: Array) -> Process[None]:
        self._refuse_beyond_range(weights, "; lower rule.initial_weight")
        self._in_lesson = False
        yield from self.enter_lesson()
        yield from self.write(weights[self.network.links])

    def _refuse_beyond_range(self, weights: Array, fix: str) -> None:
        limit_v = self.full_scale
        refuse_weights(
            np.abs(weights) > limit_v,
            weights,
            f"but a capacitor holds -{limit_v:g} V to +{limit_v:g} V{fix}",
        )

    def write(self, weights: Array) -> Process[None]:
        self.weights_v[:] = self._all_weights.values[1:] = weights
        return self.play(self._all_weights)

    def _write_weights(self, weights: Array, links: Array) -> Process[None]:
        size, harness = len(weights), self.harness
        self._refuse_beyond_range(weights, "; rescale the weights")
        refuse_weights(
            ~self.network.links[:size, :size] & (weights != 0),
            weights,
            f"but the boards are wired {self.network}, {self.network.connect}, with no synapse "
            "there; make it 0, or give the Rig other layers",
        )
        targets, sources = np.nonzero(self.network.links)
        inside = np.flatnonzero((targets < size) & (sources < size))
        self.weights_v[inside] = weights[targets[inside], sources[inside]]
        yield from self.play_listed(
            listing(WRITE, harness.hold_of_link[inside], self.weights_v[inside])
        )

    def read_weights(self) -> Process[Array]:
        """Measure each capacitor through the A/D, several times over for its noise."""
        harness, readings = self.harness, self.settings.whole("adc.weight_readings")
        holds = np.repeat(np.arange(harness.links), readings)
        volts = yield from self.play_listed(listing(MEASURE, holds))
        weights = np.zeros(self.network.links.shape)
        weights[harness.targets, harness.sources] = volts.reshape(-1, readings).mean(axis=1)
        return weights

    def known_weights(self) -> Process[Array]:
        weights = np.zeros(self.network.links.shape)
        weights[self.network.links] = self.weights_v
        yield from ()
        return weights

    # Neurons

    def _clamping(self, neuron: int, level: float | None) -> list[tuple[int, int, float]]:
        # An input has no amplifier to let go to: released, it rests at 0 V.
        is_held = level is not None or neuron in self.network.inputs or neuron == self.network.bias
        self.clamped[neuron] = is_held
        accesses = [
            (WRITE, self.harness.port(neuron), (level or 0) * self.full_scale),
            (SWITCH, neuron, float(is_held)),
        ]
        return accesses if level is not None else accesses[::-1]

    def _set_clamps(self, neurons: Array, levels: Array | None) -> Process[None]:
        yield from self.leave_lesson()
        chosen = [None] * neurons.size if levels is None else levels.tolist()
        pairs = zip(neurons.tolist(), chosen, strict=True)
        yield from self.play_each(access for pair in pairs for access in self._clamping(*pair))

    def enter_lesson(self) -> Process[None]:
        if not self._in_lesson:
            self._in_lesson = True
            accesses = [a for n in range(self.network.bias) for a in self._clamping(n, None)]
            accesses += [*self._clamping(self.network.bias, 1), (WRITE, self.harness.gain_port, 0)]
            yield from self.play_each(accesses)

    def leave_lesson(self) -> Process[None]:
        if self._in_lesson:
            self._in_lesson = False
            yield from self.play_each(
                a for n in self.network.outputs for a in self._clamping(n, None)
            )

    def read_states(self) -> Process[Array]:
        volts = yield from self.play_listed(listing(CONVERT, range(self.neurons)))
        return volts / self.full_scale

    # Measuring

    @property
    def settle_ns(self) -> int:
        return self.settings.whole("rule.settle_time") * self.network.depth

    def measure(self, example: Example, trials: Trials) -> Process[Array]:
        if not self._in_lesson:
            yield from self.enter_lesson()
        if trials not in self._measurements:
            trials.check(self.harness.links + self.neurons)
            self._measurements[trials] = self._compile(trials)
        batch, weights_v, inputs_v, deltas_v, outputs_v, states_v = self._measurements[trials]
        weights_v[:], deltas_v[:] = self.weights_v, trials.deltas
        np.multiply(example.inputs, self.full_scale, out=inputs_v)
        yield from self.play(batch)
        if trials.reads_states:
            self.states = states_v / self.full_scale
        return outputs_v

    def _compile(self, trials: Trials) -> _Measurement:
        """For each trial: write its nudges, wait, convert the outputs, and take the nudges back."""
        batch, harness, task = Batch(), self.harness, self.lesson.task
        sizes = (
            harness.links,
            task.inputs.shape[1],
            trials.knobs.size,
            len(trials) * task.targets.shape[1],
            self.neurons,
        )
        places = weights, inputs, deltas, outputs, states = [batch.reserve(size) for size in sizes]
        holds = [*harness.hold_of_link.tolist(), *map(harness.port, range(self.neurons))]
        bases, knobs = [*weights, *[0] * self.neurons], trials.knobs.tolist()
        readings, is_sequence = iter(outputs), task.steps > 1
        if not is_sequence:
            self._add_inputs(batch, inputs)
        settle = batch.constant(self.settle_ns)
        for trial, span in enumerate(trials.spans()):
            for k in span:
                batch.add(WRITE, holds[knobs[k]], bases[knobs[k]], deltas[k])
            for step in range(task.steps):
                if is_sequence:
                    self._add_bit(batch, inputs[step :: task.steps], is_first=step == 0)
                batch.add(WAIT, base=settle)
                for neuron in self.network.outputs if step >= task.unscored_steps else ():
                    batch.add(CONVERT, neuron, next(readings))
            for neuron in range(self.neurons if trials.reads_states and not trial else 0):
                batch.add(CONVERT, neuron, states[neuron])
            for k in span:
                batch.add(WRITE, holds[knobs[k]], bases[knobs[k]])
        values = batch.finished().values
        views = [values[place.start : place.stop] for place in places]
        views[3] = views[3].reshape(len(trials), -1)
        return _Measurement(batch, *views)

    def _add_inputs(self, batch: Batch, places: range) -> None:
        for neuron, place in enumerate(places):
            batch.add(WRITE, self.harness.port(neuron), place)

    def _add_bit(self, batch: Batch, places: range, is_first: bool) -> None:
        if self.network.connect == "elman":
            batch.add(STROBE)
        elif self.network.connect == "continuous":
            # Its memory is in its own lag, so the bits must come at a steady pace.
            batch.add(
                PACE, base=batch.constant(0 if is_first else self.settings.whole("rule.bit_time"))
            )
        self._add_inputs(batch, places)
