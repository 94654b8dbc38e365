"""A machine: hardware, bus, driver and controller in one SimPy environment."""

import functools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, Self

import numpy as np

from chipsim import units
from chipsim.bus.bus import RegisterBus
from chipsim.bus.clock import Clock, Process, Returned
from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.controller import MOST_SCORED, Controller
from chipsim.control.tally import Score
from chipsim.devices.chip_system import ChipSystem
from chipsim.errors import BusError, SpecError
from chipsim.kernels.compiler import Array
from chipsim.sim import fault_check
from chipsim.sim.assembly import Description, assemble
from chipsim.spec.faults import STUCK_LINE, Fault
from chipsim.spec.harness import check_refresh
from chipsim.spec.lesson import Lesson
from chipsim.spec.settings import Change, Settings
from chipsim.spec.task import Task
from chipsim.state import Stateful


class Machine(Stateful):
    STATE = ("hardware", "bus", "driver", "controller")

    def __init__(self, description: Description, now_ns: int = 0) -> None:
        self.description = description
        self.env = Clock(now_ns)
        self.controller: Controller | None = None
        self.hardware, self.bus, self.driver = assemble(self.env, description)
        # What stops the run, while it is all that the machine has done since its random weights.
        self.sole_run: Literal["limit", "convergence"] | None = None

    @classmethod
    def powered_on(cls, description: Description, now_ns: int = 0) -> Self:
        machine = cls(replace(description, faults=()), now_ns)
        if description.network:
            machine.driver.place(description.network)
        machine.schedule()
        machine.add_faults(description.faults)
        return machine

    @property
    def now_ns(self) -> int:
        return int(self.env.now)

    @property
    def patterns(self) -> int:
        return self.controller.rule.patterns if self.controller else 0

    @property
    def settings(self) -> Settings:
        return self.description.settings

    def run(self, process: Process[Returned]) -> Returned:
        """Run a process to its end, and bring the hardware up to that time."""
        try:
            result = self.env.complete(process)
        except BusError:
            self.catch_up()  # a trace ends where the hardware has got to, and must show the error
            raise
        self.catch_up()
        return result

    def set_up(self, weights: Array | None = None) -> None:
        """Load the controller's network, unless that is done."""
        if self.controller and not self.controller.is_set_up:
            self.run(self.controller.set_up(weights))
        self.sync()

    def train(self, until: int, deadline_ns: int, to_convergence: bool) -> None:
        """Run the controller to a pattern count or a deadline, with a pause at each change."""
        assert self.controller
        while self.patterns < until and self.now_ns < deadline_ns and not self.controller.converged:
            changes_ns = [c.at_ns for c in self.settings.changes if c.at_ns is not None]
            self.run(self.controller.train(until, min([deadline_ns, *changes_ns]), to_convergence))
            self.sync()

    def read_back(self) -> None:
        """Read the network's weights over the bus."""
        self.interrupt()
        self.run(self.driver.network_weights())

    def learned_weights(self) -> Array:
        """Return the weights to put on another machine, even if this one has broken down."""
        if isinstance(self.hardware, ChipSystem):
            stored = self.hardware.array.stored_weights()[
                np.ix_(self.driver.placement, self.driver.placement)
            ]
            return np.where(self.driver.lesson.network.links, stored, 0)
        twin = self.copy()
        return twin.run(twin.driver.known_weights())

    def catch_up(self) -> None:
        if self.hardware:
            self.hardware.catch_up()

    def change(self, settings: Settings) -> None:
        """Take on settings that the user has changed, some perhaps from a later time."""
        catalogue, present = settings.board.catalogue, self.settings.entries()
        for name, (value, _, _) in settings.entries().items():
            if catalogue[name].fixed and name in present and value != present[name].value:
                raise SpecError(f"{name} is fixed at power-on; give it to a new Rig")
        added = list((Counter(settings.changes) - Counter(self.settings.changes)).elements())
        for change in added:
            if change.at_ns is not None and change.at_ns < self.now_ns:
                raise SpecError(
                    f"{change.name} is to change at {units.show_ns(change.at_ns)}, but it is "
                    f"already {units.show_ns(self.now_ns)}; give a later time, or none"
                )
        if isinstance(self.driver, BoardsDriver):
            check_refresh(self.driver.network, settings)
            self.driver.harness.check_bit_time(settings)
        if self.controller:
            self.controller.rule.check(settings)
        self.configure(settings)
        self.schedule(added)
        self.sync()

    def configure(self, settings: Settings) -> None:
        """Change the hardware's settings now. The controller's follow at the next `sync`."""
        self.description = replace(self.description, settings=settings)
        for part in (self.hardware, self.bus):
            if part:
                part.configure(settings)

    def sync(self) -> None:
        """Between patterns, let the controller take on changed settings."""
        if self.driver.settings is not self.settings:
            self.interrupt()
            self.driver.configure(self.settings)
            if self.controller:
                self.controller.rule.configure()

    def at(self, time_ns: int, action: Callable[[], None]) -> None:
        """Do something at an exact time, whatever the controller is in the middle of."""
        self.env.timeout(time_ns - self.now_ns).callbacks.append(lambda _: action())

    def schedule(self, changes: Iterable[Change] | None = None) -> None:
        """Set the clock going on timed changes. A copy for scoring does without."""
        for change in self.settings.changes if changes is None else changes:
            if change.at_ns is not None:
                self.at(change.at_ns, functools.partial(self.apply, change))

    def apply(self, change: Change) -> None:
        self.configure(self.settings.after(change))

    def begin_idling(self) -> None:
        for change in self.settings.changes:
            if change.at_ns is None:
                self.apply(change)
        faults = self.description.faults
        self.description = replace(
            self.description, faults=tuple(fault for fault in faults if fault.at_ns is not None)
        )
        # With a time of their own they outlast a rewiring, and are not injected twice.
        self.add_faults([f._replace(at_ns=self.now_ns) for f in faults if f.at_ns is None])

    def add_faults(self, faults: Sequence[Fault]) -> None:
        """Inject each fault now, unless its time is still to come."""
        for fault in faults:
            fault_check.refuse_missing_part(fault, self.driver)
        self.description = replace(self.description, faults=(*self.description.faults, *faults))
        for fault in faults:
            if fault.at_ns is not None and fault.at_ns <= self.now_ns:
                self._inject(fault)
        self.schedule_faults(faults)

    def schedule_faults(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            if fault.at_ns is not None and fault.at_ns > self.now_ns:
                self.at(fault.at_ns, functools.partial(self._inject, fault))

    def _inject(self, fault: Fault) -> None:
        if fault.kind == STUCK_LINE:
            assert isinstance(self.bus, RegisterBus)
            self.bus.stick(fault.line, int(fault.value))
        elif self.hardware:
            self.hardware.inject(fault)

    def attach(self, lesson: Lesson, keeps_defaults: bool = False) -> Controller:
        """Give the machine a new controller, for this lesson."""
        if not keeps_defaults:
            self.description = replace(
                self.description, settings=lesson.with_defaults(self.settings)
            )
        self.driver.configure(self.settings)
        self.driver.attach(lesson)
        self.controller = Controller(self.driver, self.description.seed)
        return self.controller

    def interrupt(self) -> None:
        """Close a paused training run's burst, so that the machine can do something else."""
        if self.hardware:  # without a run too: a garbled command can leave one playing for days
            self.hardware.cut_burst()
        if self.controller:
            self.run(self.controller.rule.finish())

    def copy(self) -> "Machine":
        twin = Machine(self.description, self.now_ns)
        if self.controller:
            twin.attach(self.controller.lesson, keeps_defaults=True)
        twin.restore(self.snapshot())
        return twin

    def resumed(self) -> Self:
        """Set the clock of a copy going on the changes and faults that are still to come."""
        self.schedule()
        self.schedule_faults(self.description.faults)
        return self

    def paused_copy(self) -> "Machine":
        """Return a copy that is free to be measured."""
        twin = self.copy()
        twin.interrupt()
        return twin

    def score(self, task: Task, most: int = MOST_SCORED) -> Score:
        """Score another table on the controller's network. This changes the machine: use a copy."""
        assert self.controller
        if task is not self.driver.lesson.task:
            self.driver.attach(replace(self.controller.lesson, task=task))
        return self.run(self.controller.score(most))
