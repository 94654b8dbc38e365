"""Boltzmann and mean-field learning on the boards, which have no circuits for it.

The PC takes the part of the chip's generator, noise source and synapse processors: it steps the
gain control, writes noise to each free neuron's port, converts the states, and rewrites the
weights.
"""

import math

import numpy as np

from chipsim.bus.clock import Process
from chipsim.bus.io_port import Batch, IoPort
from chipsim.control import schedules
from chipsim.control.anneals import Anneals
from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.program import Program, Step
from chipsim.errors import SpecError
from chipsim.kernels import keyed, scoring
from chipsim.kernels.boards_port import CONVERT, SWITCH, WAIT, WRITE
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import ADJUST, CAPTURE, CLAMP, INPUTS, LATCH, RELEASE
from chipsim.spec.harness import Harness
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Settings


class AnnealingBoardsDriver(BoardsDriver, Anneals):
    STATE = ("_signs", "_captures", "_noise_drawn", "_adjustments")
    burst_length = 256

    def __init__(self, port: IoPort, settings: Settings, harness: Harness, seed: int) -> None:
        super().__init__(port, settings, harness)
        self._signs = np.zeros((2, self.neurons))  # by phase
        self._captures = np.zeros((self.burst_length, len(self.network.outputs)))
        self._noise, self._noise_drawn, self._adjustments = keyed.key("noise", seed), 0, 0
        self._targets, self._sources = np.nonzero(self.network.links)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._batches: dict[Step, Batch] = {}
        self._anneals: dict[tuple[str, bytes], tuple[Batch, Array]] = {}

    def attach(self, lesson: Lesson) -> None:
        super().attach(lesson)
        if lesson.network.two_way:
            self._anneal_batch(lesson.rule)  # refuses a gain that the control cannot reach

    def load_network(self, weights: Array) -> Process[None]:
        self._adjustments = 0
        return super().load_network(weights)

    def collect(self, count: int) -> Process[Array]:
        yield from ()
        return self._captures[:count].copy()

    def play_burst(
        self, program: Program, rows: Array, done: int, count: int, deadline_ns: int
    ) -> Process[int]:
        for position in range(done, done + count):
            yield from self._play_once(program, int(rows[position]), position)
            if self.env.now >= deadline_ns:
                break
        return position + 1 - done

    def recall(self, program: Program, rows: Array) -> Process[Array]:
        outputs, start_ns = [], int(self.env.now)
        for k, row in enumerate(rows.tolist()):
            yield from self.pace_scoring(start_ns, k / rows.size)
            yield from self._play_once(program, row)
            outputs.append(self._captures[0].copy())
        return np.array(outputs)

    def _play_once(
        self, program: Program, row: int | None = None, position: int = 0
    ) -> Process[None]:
        if row is not None:
            yield from self.enter_lesson()
        self.port.mark("controller.pattern", self._adjustments)
        for step in program:
            self.port.mark("controller.step", step.number)
            if step.operation == ADJUST:
                yield from self._adjust(step.operand)
            elif step.operation in (RELEASE, CLAMP, LATCH, CAPTURE):
                yield from self._access(step, row, position)
            if step.anneal:
                yield from self._anneal(step.anneal)
        self.port.mark("controller.step", 0)

    def _access(self, step: Step, row: int | None, position: int) -> Process[None]:
        if step not in self._batches:
            self._batches[step] = self._compile_step(step)
        batch, operation = self._batches[step], step.operation
        of_inputs = step.operand == INPUTS
        if operation == CLAMP:
            task = self.lesson.task
            levels = (
                self.inputs(task, slice(row, (row or 0) + 1))[0] if of_inputs else task.targets[row]
            )
            batch.values[1 : 1 + levels.size] = levels * self.full_scale
        yield from self.play(batch)
        if operation in (RELEASE, CLAMP) and not of_inputs:
            self.clamped[self.network.outputs] = operation == CLAMP
        elif operation == LATCH:
            self._signs[step.operand] = np.where(batch.values[1:] > 0, 1, -1)
        elif operation == CAPTURE:
            self._captures[position] = batch.values[1:]
            if self.port.recorder and row is not None:
                task = self.lesson.task
                right = scoring.is_correct(
                    batch.values[1:], self.targets(np.array([row]))[0], 0.0, task.labels is not None
                )
                self.port.mark("controller.correct", right)

    def _compile_step(self, step: Step) -> Batch:
        batch, network = Batch(), self.network
        if step.operation in (LATCH, CAPTURE):
            neurons = range(self.neurons) if step.operation == LATCH else network.outputs
            for neuron, place in zip(neurons, batch.reserve(len(neurons)), strict=True):
                batch.add(CONVERT, neuron, place)
        elif step.operand == INPUTS:
            self._add_inputs(batch, batch.reserve(len(network.inputs)))
        else:
            levels, clamps = batch.reserve(len(network.outputs)), step.operation == CLAMP
            for neuron, level in zip(network.outputs, levels, strict=True):
                accesses = [
                    (WRITE, self.harness.port(neuron), level),
                    (SWITCH, neuron, batch.constant(clamps)),
                ]
                for access in accesses if clamps else accesses[::-1]:
                    batch.add(*access)
            if clamps and not step.anneal:
                batch.add(WAIT, base=batch.constant(self.settle_ns))
        return batch.finished()

    def _control_v(self, gain: float) -> float:
        base, per_decade_v = (
            self.settings.real("neuron.gain"),
            self.settings.real("neuron.gain_control"),
        )
        if abs(control_v := per_decade_v * math.log10(gain / base)) > self.full_scale:
            knobs = "anneal." + (
                "schedule" if self.settings.schedule else "start_gain or anneal.final_gain"
            )
            span = 10 ** (self.full_scale / per_decade_v)
            raise SpecError(
                f"the anneal needs a gain of {gain:g}, but the control reaches {base / span:g} to "
                f"{base * span:g}; change {knobs}"
            )
        return control_v

    def _anneal_batch(self, kind: str) -> tuple[Batch, Array]:
        """Return an anneal's accesses, and the rms of each noise value, which come first."""
        name = kind, self.clamped.tobytes()
        if name not in self._anneals:
            batch, count = Batch(), self.settings.whole("anneal.steps")
            ramps = schedules.in_time(kind, self.settings)
            gains, noises_v = schedules.sampled(ramps, count)
            ports = [
                self.harness.port(n)
                for n in np.flatnonzero(~self.clamped).tolist()
                if noises_v.any()
            ]
            noise = iter(batch.reserve((count + 1) * len(ports)))
            dwell = batch.constant(self.settings.anneal_ns // (count + 1))
            last_gain = None
            for gain in [*gains, ramps[-1].end_gain]:  # the last step is without noise
                if gain != last_gain:
                    batch.add(
                        WRITE,
                        self.harness.gain_port,
                        batch.constant(self._control_v(last_gain := gain)),
                    )
                for port in ports:
                    batch.add(WRITE, port, next(noise))
                batch.add(WAIT, base=dwell)
            self._anneals[name] = batch.finished(), np.repeat([*noises_v, 0], len(ports))
        return self._anneals[name]

    def _anneal(self, kind: str) -> Process[None]:
        batch, rms_v = self._anneal_batch(kind)
        positions = np.arange(self._noise_drawn, self._noise_drawn + rms_v.size)
        self._noise_drawn += rms_v.size
        batch.values[1 : 1 + rms_v.size] = rms_v * keyed.draws(
            self._noise, positions, gaussian=True
        )
        return self.play(batch)

    def _adjust(self, decay_period: int) -> Process[None]:
        step_v = self.settings.real("rule.learning_rate")
        student, teacher = self._signs[:, self._targets] * self._signs[:, self._sources]
        weights_v = np.clip(
            self.weights_v + step_v * np.sign(teacher - student), -self.full_scale, self.full_scale
        )
        self._adjustments += 1
        if decay_period and self._adjustments % decay_period == 0:
            weights_v -= np.clip(weights_v, -step_v, step_v)
        if (weights_v != self.weights_v).any():
            yield from self.write(weights_v)
