"""The software board for annealed rules: the paper's simulator. No bus, no hardware time."""

import numpy as np
import simpy

from chipsim.bus.clock import Process
from chipsim.control import schedules
from chipsim.control.program import Program
from chipsim.control.whole_weights import WholeWeights
from chipsim.kernels import keyed, simulator
from chipsim.kernels.compiler import Array
from chipsim.kernels.instructions import CLAMP, INSTRUCTION, OUTPUTS, RAMP
from chipsim.spec.layout import refuse_unless_fits
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings

_PRODUCTS_A_CALL = 30_000_000  # some tens of milliseconds, so that Ctrl-C is heard


class SimulatorDriver(WholeWeights):
    STATE = (
        "_cores",
        "_neurons",
        "_weights",
        "_links",
        "_conductances",
        "_captures",
        "_in_lesson",
    )
    burst_length = 1024

    def __init__(self, env: simpy.Environment, settings: Settings, neurons: int, seed: int) -> None:
        super().__init__(env, settings, neurons)
        self._cores = np.zeros(1, simulator.SIMULATOR)
        self._cores["max_weight"], self._cores["stream"] = (
            settings.max_weight,
            keyed.key("noise", seed),
        )
        self._neurons = np.zeros(neurons, simulator.NEURON)
        self._weights = np.zeros((neurons, neurons), np.int16)
        self._links = np.zeros((neurons, neurons), np.bool_)
        self._conductances = np.zeros((neurons, neurons))
        self._machine = (
            self._cores,
            self._neurons,
            self._weights,
            self._links,
            self._conductances,
            np.zeros(neurons, simulator.HEAD_START),
        )
        self._captures = np.zeros((self.burst_length, 0))
        self._in_lesson = False

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._instructions: dict[Program, Array] = {}

    def place(self, network: Network) -> Array:
        refuse_unless_fits(network, self.neurons, "this rig", "give the Rig these layers")
        return super().place(network)

    def attach(self, lesson: Lesson) -> None:
        super().attach(lesson)
        network, core = lesson.network, self._cores[0]
        core["inputs"], core["outputs"] = len(network.inputs), len(network.outputs)
        core["first_output"] = network.outputs.start
        self._captures = np.zeros((self.burst_length, len(network.outputs)))

    def load_network(self, weights: Array) -> Process[None]:
        self._links[:] = self._weights[:] = self._cores["adjustments"] = 0
        self._in_lesson = False
        self._store(np.where(weights != 0, weights, weights.T), self.lesson.network.links)
        yield from ()

    def _write_weights(self, weights: Array, links: Array) -> Process[None]:
        self._store(*self._as_synapses(weights, links))
        yield from ()

    def _store(self, weights: Array, links: Array) -> None:
        size = len(weights)
        self._weights[:size, :size], self._links[:size, :size] = weights, links
        self._conductances[:] = self._weights * self._links

    def read_weights(self) -> Process[Array]:
        yield from ()
        return self._conductances.astype(np.int32)

    def _set_clamps(self, neurons: Array, levels: Array | None) -> Process[None]:
        yield from self.leave_lesson()
        self._neurons["clamped"][neurons] = levels is not None
        if levels is not None:
            self._neurons["state"][neurons] = levels

    def leave_lesson(self) -> Process[None]:
        if self._in_lesson:
            self._in_lesson = False
            yield from self._play_once(self.program[0:1])

    def read_states(self) -> Process[Array]:
        yield from ()
        return self._neurons["state"].copy()

    def collect(self, count: int) -> Process[Array]:
        yield from ()
        return self._captures[:count].copy()

    def _assembled(self, program: Program) -> Array:
        if program not in self._instructions:
            rows = []
            for step in program:
                if step.operation != RAMP:
                    rows.append((step.operation, step.number, step.operand, 0, 0.0, 1, 0.0, 1))
                schedule = schedules.in_sweeps(step.anneal, self.settings) if step.anneal else []
                if (step.operation, step.operand) == (CLAMP, OUTPUTS) and not schedule:
                    schedule = schedules.in_sweeps(self.lesson.rule, self.settings)[-1:]
                rows += [
                    (RAMP, step.number, 0, s.sweeps, s.gain, 1, s.temperature, 1) for s in schedule
                ]
            self._instructions[program] = np.array(rows, INSTRUCTION)
        return self._instructions[program]

    def _play(self, program: Program, rows: Array | None, captures: Array) -> None:
        words = np.zeros((1, 0))
        if rows is not None:
            task, bias = self.lesson.task, self.lesson.network.bias
            words = np.hstack([self.inputs(task, rows), task.targets[rows]], dtype=np.float64)
            if not self._in_lesson:
                self._in_lesson = True
                self._neurons["clamped"] = np.arange(self.neurons) >= bias  # with the unused ones
                self._neurons["state"][bias] = 1
        instructions = self._assembled(program)
        count = max(
            1, _PRODUCTS_A_CALL // (self._weights.size * int(instructions["ticks"].sum() + 1))
        )
        for at in range(0, len(words), count):
            simulator.play(*self._machine, instructions, words[at : at + count], captures[at:])

    def _play_once(self, program: Program, row: int | None = None) -> Process[None]:
        self._play(program, None if row is None else np.array([row]), self._captures)
        yield from ()

    def anneal_by_sweeps(self) -> list[Array]:
        """Do step 3, and return for each temperature the states after each of its sweeps."""
        stages = []
        for stage in self._assembled(self.program[2:3]):
            sweep, states = np.array([stage]), np.empty((stage["ticks"], self.neurons))
            sweep["ticks"] = 1
            for row in states:
                simulator.play(*self._machine, sweep, np.zeros((1, 0)), self._captures)
                row[:] = self._neurons["state"]
            stages.append(states)
        return stages

    def play_burst(
        self, program: Program, rows: Array, done: int, count: int, deadline_ns: int
    ) -> Process[int]:
        self._play(program, rows[done : done + count], self._captures[done:])
        yield from ()
        return count
