"""The Rig: a powered machine on the bench, to drive by hand or to train."""

import inspect
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, Self, TypeAlias

import numpy as np
import numpy.typing as npt

from chipsim import units
from chipsim.bus.bus import Process, Returned
from chipsim.control.anneals import Anneals
from chipsim.control.tally import Score
from chipsim.errors import SpecError
from chipsim.files import check_output
from chipsim.kernels.compiler import Array
from chipsim.sim import report, tracing
from chipsim.sim.machine import Description, Machine, delegating
from chipsim.sim.result import Result
from chipsim.sim.training import RunOptions, Training
from chipsim.spec.board import Board, load_board
from chipsim.spec.catalogue import BOARDS
from chipsim.spec.lesson import Lesson, plan_lesson
from chipsim.spec.network import SEQUENTIAL, Network, parse_layers
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task, TaskSource, load_task

Layers: TypeAlias = str | Sequence[int] | None
Names: TypeAlias = str | Sequence[str] | None


def _same_data(one: Task, other: Task) -> bool:
    return np.array_equal(one.inputs, other.inputs) and np.array_equal(one.targets, other.targets)


class Rig:
    """Every call that touches the machine goes over its bus, and takes hardware time."""

    def __init__(
        self,
        board: str | os.PathLike[str] | Board = "learning-chip",
        *,
        seed: int = 0,
        die: int = 0,
        settings: Mapping[str, object] | None = None,
        without: str | Iterable[str] = (),
        layers: Layers = None,
        connect: str | None = None,
    ) -> None:
        self._layers, self._connect = layers, connect
        resolved = Settings.of(load_board(board), settings or {}, without)
        network = None
        if layers is not None:
            two_way = resolved.board.machine != BOARDS and connect not in SEQUENTIAL
            network = Network(parse_layers(layers), connect or "layered", two_way)
        numbers = whole_number(seed, "seed"), whole_number(die, "die")
        self._power_on(Description(resolved, *numbers, network))

    @classmethod
    def of(cls, description: Description) -> Self:
        rig = cls.__new__(cls)
        network = description.network
        rig._layers, rig._connect = (network.layers, network.connect) if network else (None, None)
        rig._power_on(description)
        return rig

    def _power_on(self, description: Description, now_ns: int = 0) -> None:
        self.machine = Machine(description, now_ns)
        self.machine.schedule(description.settings.changes)
        if description.network:
            self.machine.driver.place(description.network)

    def _do(self, process: Process[Returned]) -> Returned:
        self.machine.interrupt()
        result = self.machine.run(process)
        self.machine.sync()
        return result

    @property
    def now(self) -> float:
        """Seconds of hardware time since power-on."""
        return units.seconds(self.machine.now_ns)

    def write_weights(self, matrix: npt.ArrayLike, connected: npt.ArrayLike | None = None) -> None:
        """Write `matrix[i][j]`, from neuron j to neuron i. A smaller matrix fills the corner."""
        self._do(self.machine.driver.write_weights(matrix, connected))

    def read_weights(self) -> Array:
        return self._do(self.machine.driver.read_weights())

    def clamp(self, levels: Mapping[int, float]) -> None:
        """Force neurons to states from -1 to +1. Other clamps stay."""
        self._do(self.machine.driver.clamp(levels))

    def release(self, neurons: Iterable[int] | None = None) -> None:
        """Unclamp these neurons, or all."""
        self._do(self.machine.driver.release(neurons))

    def anneal(self, kind: str = "mean-field") -> None:
        driver = self.machine.driver
        if not isinstance(driver, Anneals):
            raise SpecError("this network is for gradient rules, and cannot anneal; use a new Rig")
        anneal = driver.anneal(kind)
        self._do(driver.leave_lesson())
        self.machine.run(anneal)

    def read_states(self) -> Array:
        """Return every neuron's state, from -1 to +1."""
        return self._do(self.machine.driver.read_states())

    def wait(self, duration: str) -> None:
        self._do(self.machine.driver.wait(duration))

    def run(self, controller: Callable[[Any], Any]) -> Any:
        """Run `controller(driver)` as a SimPy process, and return what it returns."""
        process = controller(self.machine.driver)
        if not inspect.isgenerator(process):
            raise SpecError(
                "a controller must be a generator; write `yield from driver.anneal()` in it"
            )
        return self._do(delegating(process))

    def set(self, settings: Mapping[str, object]) -> None:
        """Change settings from now on."""
        before, after = self.machine.settings, self.machine.settings.changed(settings)
        present = {name: entry.value for name, entry in before.entries().items()}
        changes = list((Counter(after.changes) - Counter(before.changes)).elements())
        for change in changes:
            if change.at_ns is not None and change.at_ns < self.machine.now_ns:
                raise SpecError(
                    f"{change.name} is to change at {units.show_ns(change.at_ns)}, but it is "
                    f"already "
                    f"{units.show_ns(self.machine.now_ns)}; give a later time, or none"
                )
        self.machine.check(after)
        for name in after.given:
            if after.board.catalogue[name].fixed and after.value(name) != present.get(
                name, after.value(name)
            ):
                raise SpecError(f"{name} is fixed at power-on; give it to a new Rig")
        self.machine.configure(after)
        self.machine.schedule(changes)
        self.machine.sync()

    def probe(self, signal: str) -> float:
        """Return a signal's present value, in no hardware time."""
        return tracing.probe(self.machine, signal)

    def signals(self, glob: str | Sequence[str] = "*") -> list[str]:
        return [signal.name for signal in tracing.find_signals(self.machine, glob)]

    @contextmanager
    def trace(self, path: str | os.PathLike[str], signals: Names = None) -> Iterator[None]:
        """Record what happens inside the `with` block."""
        trace = tracing.Trace(self.machine, path, signals)
        try:
            trace.start()
            yield
        finally:
            trace.stop()

    def _plan(
        self, task: TaskSource, target: Names, rule: str | None, layers: Layers, connect: str | None
    ) -> Lesson:
        """Return the lesson, which is the present one if nothing about it has changed."""
        present = self.machine.controller.lesson if self.machine.controller else None
        loaded = load_task(task, target)
        same_task = present and _same_data(
            present.task, loaded.with_outputs(present.network.layers[-1])
        )
        if present and same_task:
            rule = rule or present.rule
            if layers is None:
                layers, connect = present.network.layers, connect or present.network.connect
        elif layers is None:
            layers, connect = self._layers, connect or self._connect
        lesson = plan_lesson(
            loaded, self.machine.settings.board, rule, layers, connect, self.machine.driver.neurons
        )
        if (
            present
            and same_task
            and (lesson.network, lesson.rule) == (present.network, present.rule)
        ):
            return present
        return lesson

    def _begin(self, lesson: Lesson) -> bool:
        """Attach the lesson unless it goes on. Return whether it is new."""
        controller, driver = self.machine.controller, self.machine.driver
        if controller and not controller.is_set_up:  # its run was refused before it began
            controller = None
        if controller and controller.lesson is lesson and not driver.has_weights:
            return False
        self.machine.interrupt()
        keeps_weights = controller is not None and controller.lesson.network == lesson.network
        if not self.machine.suits(lesson.network):
            self._rewire(lesson)
        self.machine.attach(lesson)
        driver.has_weights |= keeps_weights
        return True

    def _rewire(self, lesson: Lesson) -> None:
        """Replace the machine with one that is built for the lesson's network."""
        machine = self.machine
        if machine.driver.has_weights or (machine.bus and machine.bus.recorder):
            raise SpecError(
                f"{lesson.network}, {lesson.network.connect}, under {lesson.rule} needs the "
                f"machine "
                "rewired, which would lose its written weights or its open trace; call "
                "rig.load(task, ...) before those"
            )
        settings = lesson.with_defaults(machine.settings)
        self._power_on(
            replace(machine.description, settings=settings, network=lesson.network), machine.now_ns
        )

    def load(
        self,
        task: TaskSource,
        *,
        target: Names = None,
        rule: str | None = None,
        layers: Layers = None,
        connect: str | None = None,
    ) -> None:
        """Set up a task and its network without training, for a controller of your own."""
        if self._begin(self._plan(task, target, rule, layers, connect)):
            assert self.machine.controller
            self.machine.run(self.machine.controller.set_up())

    def order(self, count: int, first: int = 0) -> list[int]:
        """Return the rows that training presents, from presentation `first` on."""
        if self.machine.controller is None:
            raise SpecError("the order depends on the task; call rig.load(task) first")
        rows = self.machine.controller.rule.rows(
            whole_number(first, "first"), whole_number(count, "count", high=10**8)
        )
        return list(rows.tolist())

    def train(
        self,
        task: TaskSource,
        *,
        test: TaskSource | None = None,
        target: Names = None,
        rule: str | None = None,
        layers: Layers = None,
        connect: str | None = None,
        **options: Any,
    ) -> Result:
        """Train, and score on a copy. A second call with the same lesson goes on from the first."""
        began = time.perf_counter()
        run_options = RunOptions(**options)
        lesson = self._plan(task, target, rule, layers, connect)
        test_task = None if test is None else load_task(test, scaling=lesson.task.scaling)
        if run_options.trace is not None:
            check_output(
                os.fspath(run_options.trace), [t.name for t in (lesson.task, test_task) if t]
            )
        is_new = self._begin(lesson)
        training = Training(self.machine, run_options)
        training.run(is_new)
        measured = report.measure(self.machine, test_task)
        measured["warnings"] += training.warnings
        return Result(
            **measured,
            stopped_by=training.stopped_by,
            trace=training.trace_summary,
            retention=[],
            wall_seconds=time.perf_counter() - began,
            rig=self,
        )

    def score(
        self,
        task: TaskSource,
        *,
        target: Names = None,
        rule: str | None = None,
        layers: Layers = None,
        connect: str | None = None,
    ) -> Score:
        """Score the present weights on a copy of the machine. Data is scaled as in training."""
        twin = self.machine.copy()
        twin.interrupt()
        if twin.controller and layers is None and connect is None and rule is None:
            return twin.score(load_task(task, target, twin.controller.lesson.task.scaling))
        lesson = self._plan(task, target, rule, layers, connect)
        twin.driver.has_weights = True
        twin.run(twin.attach(lesson).set_up())
        return twin.score(lesson.task)
