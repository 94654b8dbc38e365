"""What every bus does: carry one transfer at a time between the controller and a device."""

import itertools
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np
import simpy

from chipsim.bus.clock import Clock, Process
from chipsim.bus.registers import Register
from chipsim.errors import SpecError, unknown
from chipsim.kernels.compiler import Array
from chipsim.spec.faults import DATA_LINES, HANDSHAKE_LINES
from chipsim.spec.settings import Settings
from chipsim.state import Stateful
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

_FREE = -1
Edges: TypeAlias = list[tuple[str, Any, Any]]  # a line, its times in ns, and its values at them


class Device(ABC):
    """`index` and `count` are in words of the register. The bus keeps them within `words`."""

    words: dict[Register, int]  # in each of its registers

    def answers(self) -> bool:
        return True

    def requests_service(self) -> bool:
        return False

    def write(self, register: Register, index: int, data: bytes) -> None:  # noqa: B027
        """For a device that has a writable register."""

    @abstractmethod
    def read(self, register: Register, index: int, count: int) -> bytes: ...


class Bus(Stateful, ABC):
    """A transfer is one event. The edges on the lines are worked out only for a trace."""

    STATE: ClassVar[tuple[str, ...]] = ("free_ns",)
    LINES: tuple[tuple[Signal, int], ...]  # each with its idle value

    def __init__(self, env: Clock, settings: Settings) -> None:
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
        assert self.recorder
        known = self.recorder.ids
        edges = [edge for edge in edges if edge[0] in known]
        ends = list(itertools.accumulate((np.size(edge[1]) for edge in edges), initial=0))
        # One batch for all the lines: most of a transfer's edges are too few to repay a call.
        times_ns, ids, values = (np.empty(ends[-1], kind) for kind in (np.int64, np.int32, float))
        for (line, at_ns, levels), start, end in zip(edges, ends, ends[1:], strict=False):
            times_ns[start:end], ids[start:end] = at_ns, known[line]
            values[start:end] = self._shown(line, levels)
        self.recorder.add(start_ns + times_ns, ids, values)

    def _shown(self, line: str, values: Any) -> Any:
        return values

    def watch(self, recorder: Recorder | None) -> None:
        self.recorder = recorder
        if recorder:
            self.draw(int(self.env.now), [(line, 0, level) for line, level in self.levels.items()])


class RegisterBus(Bus):
    """A bus to devices that have registers."""

    STATE: ClassVar[tuple[str, ...]] = ("_stuck", "_any_stuck")
    KIND: ClassVar[str]

    def __init__(self, env: Clock, devices: Mapping[str, Device], settings: Settings) -> None:
        self.devices = devices
        self._lines = DATA_LINES[self.KIND] + HANDSHAKE_LINES[self.KIND]
        self._stuck = np.full(len(self._lines), _FREE)
        self._any_stuck = False
        self._last: tuple[int, Callable[[], Edges]] | None = None
        super().__init__(env, settings)

    def configure(self, settings: Settings) -> None:
        self.settings, self.tick_ns = settings, settings.tick_ns
        self.latency_ns = settings.whole("bus.latency")

    def write(self, device: str, register: Register, data: bytes, index: int = 0) -> Process[None]:
        """Write words to a register, from word `index` on."""
        count, odd_bytes = divmod(len(data), register.word.size)
        if not register.writable:
            raise SpecError(f"{register.name} cannot be written; it is only read")
        if odd_bytes:
            raise SpecError(
                f"the data for {register.name} has {len(data)} bytes; "
                f"give whole words of {register.word.size}"
            )
        self._refuse_outside(device, register, index, count)
        return self._write(device, register, data, index)

    def read(
        self, device: str, register: Register, count: int = 1, index: int = 0
    ) -> Process[bytes]:
        """Read `count` words of a register, from word `index` on."""
        if not register.readable:
            raise SpecError(f"{register.name} cannot be read back; it is only written")
        self._refuse_outside(device, register, index, count)
        return self._read(device, register, count, index)

    def is_requested_by(self, device: str) -> bool:
        """Say whether a device asserts SRQ or IRQ. Seeing a line takes no transfer."""
        return self.devices[device].requests_service()

    def _refuse_outside(self, device: str, register: Register, index: int, count: int) -> None:
        """The devices' kernels do not check their indices."""
        if device not in self.devices:
            raise unknown("device", device, self.devices)
        words = self.devices[device].words
        if register not in words:
            raise unknown(f"register of {device}", register.name, [each.name for each in words])
        if not 0 <= index < index + count <= words[register]:
            raise SpecError(
                f"the transfer is of {count} words from word {index}, but {device}'s "
                f"{register.name} has words 0 to {words[register] - 1}; take one or more of those"
            )

    @abstractmethod
    def _write(self, device: str, register: Register, data: bytes, index: int) -> Process[None]: ...

    @abstractmethod
    def _read(self, device: str, register: Register, count: int, index: int) -> Process[bytes]: ...

    @abstractmethod
    def write_ns(self, device: str, register: Register, count: int, index: int) -> int:
        """Return how long a write takes from a tick on, with its device selected."""

    @abstractmethod
    def read_ns(self, device: str, register: Register, count: int, index: int) -> int: ...

    def selecting_ns(self, chips: Array) -> int:
        """Return the time spent on selecting these chips in turn, by their places in `devices`."""
        return 0

    def is_undisturbed(self) -> bool:
        """Say whether messages sent now would take `write_ns` and `read_ns`, whole and unseen."""
        now_ns = int(self.env.now)
        return not (
            self.recorder or self._any_stuck or self.free_ns > now_ns or now_ns % self.tick_ns
        )

    def hold(self, duration_ns: int, chips: Array) -> simpy.Event:
        """Keep the undisturbed bus for a series of messages, to these chips among others."""
        self.free_ns = int(self.env.now) + duration_ns
        return self.env.timeout(duration_ns)

    def stick(self, line: str, level: int) -> None:
        self._stuck[self._lines.index(line)] = level
        self._any_stuck = True
        self.mark(line, level)

    def _shown(self, line: str, values: Any) -> Any:
        level = self._stuck[self._lines.index(line)] if line in self._lines else _FREE
        return values if level == _FREE else level

    def stuck_handshake(self) -> str | None:
        """Return a handshake line that is stuck: no transfer can then complete."""
        if not self._any_stuck:
            return None
        return next(
            (line for line in HANDSHAKE_LINES[self.KIND] if self._shown(line, None) is not None),
            None,
        )

    def garbled(self, data: bytes, address: int = 0) -> bytes:
        """Return bytes as the data lines carry them, from an even or an odd address."""
        if not self._any_stuck:
            return data
        levels = self._stuck[: len(DATA_LINES[self.KIND])]
        # The last lines carry the first byte of a word.
        low, high = (np.packbits(levels == level, bitorder="little")[::-1] for level in (0, 1))
        lanes = (address + np.arange(len(data))) % low.size
        return bytes(np.frombuffer(data, np.uint8) & ~low[lanes] | high[lanes])

    def watch(self, recorder: Recorder | None) -> None:
        """Also draw what is left of a transfer that is under way."""
        super().watch(recorder)
        now_ns = int(self.env.now)
        if recorder and self.free_ns > now_ns and self._last:
            start_ns, edges = self._last
            timed = [
                (time_ns, line, value)
                for line, times_ns, values in edges()
                for time_ns, value in np.broadcast(np.atleast_1d(times_ns), values)
            ]
            by_line: dict[str, tuple[list[int], list[float]]] = defaultdict(lambda: ([], []))
            for time_ns, line, value in sorted(timed, key=lambda edge: edge[0]):
                by_line[line][0].append(max(start_ns + time_ns, now_ns))
                by_line[line][1].append(value)
            self.draw(0, [(line, *columns) for line, columns in by_line.items()])

    def _over_after_ns(self, duration_ns: int) -> int:
        """The devices act on their own clock, so a message takes effect on the next tick."""
        return -(-(self.latency_ns + duration_ns) // self.tick_ns) * self.tick_ns

    def _occupy(self, duration_ns: int, edges: Callable[[], Edges]) -> simpy.Event:
        """Take the bus after any earlier message. Return the event of this one's end."""
        now_ns = int(self.env.now)
        taken_ns = max(now_ns, self.free_ns)
        start_ns, self.free_ns = (
            taken_ns + self.latency_ns,
            self._over_after_ns(taken_ns + duration_ns),
        )
        self._last = start_ns, edges
        if self.recorder:
            self.draw(start_ns, edges())
        return self.env.timeout(self.free_ns - now_ns)
