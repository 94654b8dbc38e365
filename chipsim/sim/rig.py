"""The Rig: a powered machine on the bench, to drive by hand or to train."""

import inspect
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy.typing as npt

from chipsim import units
from chipsim.bus.clock import Process, Returned
from chipsim.control.anneals import Anneals
from chipsim.control.tally import Score
from chipsim.errors import SpecError
from chipsim.files import check_apart, check_output
from chipsim.kernels.compiler import Array
from chipsim.sim import checkpoint, lessons, selftest, tracing
from chipsim.sim.assembly import Description
from chipsim.sim.inputs import input_files
from chipsim.sim.lessons import Layers, Wishes
from chipsim.sim.machine import Machine
from chipsim.sim.result import Result
from chipsim.sim.run_options import RunOptions, RunPlan
from chipsim.sim.training import Training
from chipsim.sim.user_process import delegating
from chipsim.spec.arguments import checking
from chipsim.spec.board import Board, load_board
from chipsim.spec.catalogue import BOARDS
from chipsim.spec.faults import parse_faults
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import SEQUENTIAL, Connect, Network, parse_layers
from chipsim.spec.numbers import whole_number
from chipsim.spec.rules import Choice
from chipsim.spec.settings import Settings
from chipsim.spec.task import TaskSource, load_task
from chipsim.trace.gtkwave import layout_path

Names: TypeAlias = str | Sequence[str] | None


class Rig:
    """Every call that touches the machine goes over its bus, and takes hardware time."""

    @checking
    def __init__(
        self,
        board: str | os.PathLike[str] | Board = "learning-chip",
        *,
        seed: int = 0,
        die: int = 0,
        settings: Mapping[str, object] | None = None,
        without: str | Iterable[str] | None = None,
        faults: str | Iterable[str] | None = None,
        layers: Layers = None,
        connect: Connect = None,
    ) -> None:
        resolved = Settings.of(load_board(board), settings or {}, without or ())
        network = None
        if layers is not None:
            two_way = resolved.board.machine != BOARDS and connect not in SEQUENTIAL
            network = Network.of(parse_layers(layers), connect or "layered", two_way)
        self.machine = Machine.powered_on(
            Description.of(resolved, seed, die, network, faults or ())
        )
        self._built_for = Wishes(None, layers, connect)
        self.input_files = input_files(board=resolved.board)  # no output may replace them

    @classmethod
    def of(cls, machine: Machine) -> Self:
        rig, network = cls.__new__(cls), machine.description.network
        rig.machine, rig.input_files = machine, []
        rig._built_for = Wishes(
            None, *((network.layers, network.written) if network else (None, None))
        )
        return rig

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

    @checking
    def release(self, neurons: int | Iterable[int] | None = None) -> None:
        """Unclamp these neurons, or all."""
        self._do(self.machine.driver.release(neurons))

    @checking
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

    @checking
    def run(self, controller: Callable[[Any], Any]) -> Any:
        """Run `controller(driver)` as a SimPy process, and return what it returns."""
        process = controller(self.machine.driver)
        if not inspect.isgenerator(process):
            raise SpecError(
                "a controller must be a generator; write `yield from driver.anneal()` in it"
            )
        return self._do(delegating(process))

    @checking
    def set(self, settings: Mapping[str, object]) -> None:
        """Change settings from now on."""
        self.machine.change(self.machine.settings.changed(settings, self.machine.now_ns))

    @checking
    def inject(self, fault: str) -> None:
        """Break a part, as `--fault` does: now, or from its @TIME."""
        faults, now_ns = parse_faults(fault, self.machine.settings), self.machine.now_ns
        for late in (parsed for parsed in faults if parsed.at_ns and parsed.at_ns < now_ns):
            raise SpecError(
                f"the fault {late} is in the past: it is already {units.show_ns(now_ns)}; "
                "give a later time, or none"
            )
        self.machine.add_faults(faults)

    def selftest(self) -> selftest.SelfTestResult:
        """Name each faulty part, through the bus alone. The weights are kept; clamps are not."""
        return selftest.run(self.machine)

    @checking
    def probe(self, signal: str) -> float:
        """Return a signal's present value, in no hardware time."""
        return tracing.probe(self.machine, signal)

    @checking
    def signals(self, glob: str | Sequence[str] = "*") -> list[str]:
        return [signal.name for signal in tracing.find_signals(self.machine, glob)]

    @checking
    @contextmanager
    def trace(self, path: str | os.PathLike[str], signals: Names = None) -> Iterator[None]:
        """Record what happens inside the `with` block."""
        check_output(path, self.input_files)
        trace = tracing.Trace(self.machine, path, signals)
        try:
            trace.start()
            yield
        finally:
            trace.stop()

    def _note_inputs(self, *sources: object) -> None:
        self.input_files += [name for name in input_files(*sources) if name not in self.input_files]

    def _plan(self, task: TaskSource, target: Names, wishes: Wishes) -> Lesson:
        self._note_inputs(task)
        return lessons.plan(self.machine, load_task(task, target), wishes, self._built_for)

    @checking
    def load(
        self,
        task: TaskSource,
        *,
        target: Names = None,
        rule: Choice = None,
        layers: Layers = None,
        connect: Connect = None,
    ) -> None:
        """Set up a task and its network without training, for a controller of your own."""
        lesson = self._plan(task, target, Wishes(rule, layers, connect))
        if not lessons.goes_on(self.machine, lesson):
            self.machine = lessons.begin(self.machine, lesson)
        self.machine.set_up()

    def order(self, count: int, first: int = 0) -> list[int]:
        """Return the rows that training presents, from presentation `first` on."""
        if self.machine.controller is None:
            raise SpecError("the order depends on the task; call rig.load(task) first")
        rows = self.machine.controller.rule.rows(
            whole_number(first, "first"), whole_number(count, "count", high=10**8)
        )
        return list(rows.tolist())

    @checking
    def train(
        self,
        task: TaskSource,
        *,
        target: Names = None,
        rule: Choice = None,
        layers: Layers = None,
        connect: Connect = None,
        **options: Any,
    ) -> Result:
        """Train, and score on a copy. A second call with the same lesson goes on from the first."""
        began = time.perf_counter()
        lesson = self._plan(task, target, Wishes(rule, layers, connect))
        result = self.teach(lesson, RunOptions.of(options, also_known=(*Wishes._fields, "target")))
        result.wall_seconds = time.perf_counter() - began
        return result

    def teach(self, lesson: Lesson, options: RunOptions, are_totals: bool = False) -> Result:
        """Do as `train`, with its arguments resolved. Totals count a resumed run's past."""
        machine = self.machine
        goes_on = lessons.goes_on(machine, lesson) and options.initial_weights is None
        settings = machine.settings if goes_on else lesson.with_defaults(machine.settings)
        first = machine.patterns if goes_on else 0
        plan = RunPlan(
            options,
            lesson.network,
            settings,
            machine.description.faults,
            first,
            machine.now_ns,
            are_totals,
        )
        test = (
            None if options.test is None else load_task(options.test, scaling=lesson.task.scaling)
        )
        self._note_inputs(test)
        for path in (options.trace, options.save):
            if path is not None:
                check_output(path, self.input_files)
        layout = None if options.trace is None else layout_path(Path(options.trace))
        check_apart({"trace": options.trace, "checkpoint": options.save})
        check_apart({"trace's layout": layout, "checkpoint": options.save})
        if not goes_on:
            self.machine = lessons.begin(machine, lesson)
        return Result(**Training(self.machine, plan, test).run(), wall_seconds=0, rig=self)

    @checking
    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a checkpoint, for `chipsim.train(task, resume=path)` or `load=path`."""
        if self.machine.controller is None:
            raise SpecError(
                "a checkpoint holds a lesson; call rig.train(task) or rig.load(task) first"
            )
        check_output(path, self.input_files)
        checkpoint.save(self.machine, path)

    @checking
    def score(
        self,
        task: TaskSource,
        *,
        target: Names = None,
        rule: Choice = None,
        layers: Layers = None,
        connect: Connect = None,
    ) -> Score:
        """Score the present weights on a copy of the machine. Data is scaled as in training."""
        self._note_inputs(task)
        twin, wishes = self.machine.paused_copy(), Wishes(rule, layers, connect)
        if twin.controller and not any(wish is not None for wish in wishes):
            return twin.score(load_task(task, target, twin.controller.lesson.task.scaling))
        lesson = self._plan(task, target, wishes)
        twin.driver.has_weights = True
        twin = lessons.begin(twin, lesson)
        twin.set_up()
        return twin.score(lesson.task)
