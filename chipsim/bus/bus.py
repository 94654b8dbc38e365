"""What every bus does: carry one transfer at a time between the controller and a device."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Mapping
from typing import Any, ClassVar, Protocol, TypeAlias, TypeVar

import numpy as np
import simpy

from chipsim.bus.registers import Register
from chipsim.errors import BusError
from chipsim.kernels.compiler import Array
from chipsim.spec.settings import Settings
from chipsim.state import Stateful
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

Returned = TypeVar("Returned")
Process: TypeAlias = Generator[simpy.Event, Any, Returned]
Edges: TypeAlias = list[tuple[str, Any, Any]]  # a line, its times in ns, and its values at them


class Device(Protocol):
    """`index` and `count` are in words of the register."""

    def write(self, register: Register, index: int, data: bytes) -> None: ...

    def read(self, register: Register, index: int, count: int) -> bytes: ...


class Bus(Stateful, ABC):
    """A transfer is one event. The edges on the lines are worked out only for a trace."""

    STATE: ClassVar[tuple[str, ...]] = ("free_ns",)
    LINES: tuple[tuple[Signal, int], ...]  # each with its idle value

    def __init__(self, env: simpy.Environment, settings: Settings) -> None:
        self.env = env
        self.recorder: Recorder | None = None
        self.free_ns = 0
        self.levels = {signal.name: float(idle) for signal, idle in self.LINES}  # between transfers
        self.configure(settings)

    @abstractmethod
    def configure(self, settings: Settings) -> None: ...

    def mark(self, line: str, value: float) -> None:
        """Set a line that keeps its level between transfers."""
        self.levels[line] = value
        if self.recorder:
            self.draw(int(self.env.now), [(line, 0, value)])

    def draw(self, start_ns: int, edges: Edges) -> None:
        for line, times_ns, values in edges:
            if self.recorder and line in self.recorder.ids:
                times: Array = start_ns + np.atleast_1d(times_ns).astype(np.int64)
                ids = np.full(times.size, self.recorder.ids[line], np.int32)
                self.recorder.add(times, ids, np.full(times.size, values, np.float64))

    def watch(self, recorder: Recorder | None) -> None:
        self.recorder = recorder
        self.draw(int(self.env.now), [(line, 0, level) for line, level in self.levels.items()])


class RegisterBus(Bus):
    """A bus to devices that have registers."""

    def __init__(
        self, env: simpy.Environment, devices: Mapping[str, Device], settings: Settings
    ) -> None:
        self.devices = devices
        super().__init__(env, settings)

    def configure(self, settings: Settings) -> None:
        self.tick_ns = settings.tick_ns
        self.latency_ns = settings.whole("bus.latency")

    @abstractmethod
    def write(self, device: str, register: Register, data: bytes, index: int = 0) -> Process[None]:
        """Write words to a register, from word `index` on."""

    @abstractmethod
    def read(
        self, device: str, register: Register, count: int = 1, index: int = 0
    ) -> Process[bytes]:
        """Read `count` words of a register, from word `index` on."""

    def _device(self, name: str, address: str) -> Device:
        if name not in self.devices:
            raise BusError(f"bus error: {name} does not answer at {address}")
        return self.devices[name]

    def _occupy(self, duration_ns: int, edges: Callable[[], Edges]) -> simpy.Event:
        """Take the bus after any earlier message. Return the event of this one's end."""
        now_ns = int(self.env.now)
        start_ns = max(now_ns, self.free_ns) + self.latency_ns
        # The devices act on their own clock, so a message takes effect on the next tick.
        self.free_ns = -(-(start_ns + duration_ns) // self.tick_ns) * self.tick_ns
        if self.recorder:
            self.draw(start_ns, edges())
        return self.env.timeout(self.free_ns - now_ns)
