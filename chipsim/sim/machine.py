"""A machine: hardware, bus, driver and controller in one SimPy environment."""

import inspect
from dataclasses import dataclass, replace
from typing import Any, cast

import simpy

from chipsim.bus.bus import Bus, Process, Returned
from chipsim.bus.gpib import Gpib
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.controller import Controller
from chipsim.control.driver import Driver
from chipsim.control.simulator_driver import SimulatorDriver
from chipsim.control.tally import Score
from chipsim.devices.chip_system import ChipSystem
from chipsim.devices.hardware import Hardware
from chipsim.spec.catalogue import SOFTWARE
from chipsim.spec.layout import TILE_NEURONS, layout_for
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task
from chipsim.state import Stateful


@dataclass(frozen=True)
class Description:
    """All that it takes to build a machine."""

    settings: Settings
    seed: int
    die: int
    network: Network | None  # that it is built for; None for the board's full size


class Machine(Stateful):
    STATE = ("hardware", "bus", "driver", "controller")

    def __init__(self, description: Description, now_ns: int = 0) -> None:
        self.description = description
        self.env = simpy.Environment(now_ns)
        self.hardware: Hardware | None = None
        self.bus: Bus | None = None
        self.controller: Controller | None = None
        self.driver = self._build()

    def _build(self) -> Driver:
        settings, network = self.description.settings, self.description.network
        seed, die = self.description.seed, self.description.die
        if settings.board.machine == SOFTWARE:
            return SimulatorDriver(
                self.env, settings, network.size if network else TILE_NEURONS, seed
            )
        layout = layout_for(settings, network)
        self.hardware = system = ChipSystem(self.env, settings, layout, seed, die)
        self.bus = Gpib(self.env, system.devices, settings)
        return ChipDriver(self.bus, settings, layout)

    @property
    def now_ns(self) -> int:
        return int(self.env.now)

    @property
    def settings(self) -> Settings:
        return self.description.settings

    def run(self, process: Process[Returned]) -> Returned:
        """Run a process to its end, and bring the hardware up to that time."""
        result = cast(Returned, self.env.run(self.env.process(process)))
        if self.hardware:
            self.hardware.catch_up()
        return result

    def configure(self, settings: Settings) -> None:
        self.description = replace(self.description, settings=settings)
        for part in (self.hardware, self.bus, self.driver):
            if part:
                part.configure(settings)

    def attach(self, lesson: Lesson) -> Controller:
        """Give the machine a new controller, for this lesson."""
        self.driver.attach(lesson)
        self.description = replace(self.description, settings=lesson.with_defaults(self.settings))
        self.driver.configure(self.settings)
        self.controller = Controller(self.driver, self.description.seed)
        return self.controller

    def interrupt(self) -> None:
        """Close a paused training run's burst, so that the machine can do something else."""
        if self.controller:
            if self.hardware:
                self.hardware.cut_burst()
            self.run(self.controller.rule.finish())

    def copy(self) -> "Machine":
        twin = Machine(self.description, self.now_ns)
        if self.controller:
            twin.attach(self.controller.lesson)
        twin.restore(self.snapshot())
        return twin

    def score(self, task: Task) -> Score:
        """Score another table on the controller's network. This changes the machine: use a copy."""
        assert self.controller
        if task is not self.driver.lesson.task:
            self.driver.attach(replace(self.controller.lesson, task=task))
        return self.run(self.controller.score())


def delegating(process: Any) -> Process[Any]:
    """Let a user's process `yield driver.step()` as well as `yield from` it."""
    try:
        awaited = next(process)
        while True:
            try:
                reply = (yield from awaited) if inspect.isgenerator(awaited) else (yield awaited)
            except Exception as error:
                awaited = process.throw(error)
            else:
                awaited = process.send(reply)
    except StopIteration as end:
        return end.value
