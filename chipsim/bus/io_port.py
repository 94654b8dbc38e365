"""The PC's I/O port to the boards: programmed I/O, with the PC waiting through every access.

A rule makes thousands of small accesses for each pattern, so it hands them over as a batch. Each is
still played at its own time.
"""

from typing import Protocol, Self

import numpy as np
import numpy.typing as npt

from chipsim import units
from chipsim.bus.bus import Bus, Edges
from chipsim.bus.clock import Clock, Process
from chipsim.errors import SpecError
from chipsim.kernels import boards_port as port
from chipsim.kernels.compiler import Array
from chipsim.spec.harness import Harness, converter_step_v
from chipsim.spec.settings import Settings
from chipsim.trace.signals import Signal

_ACCESSES_A_CALL = 10_000  # so that Ctrl-C is heard


def listing(operation: int, parts: npt.ArrayLike, numbers: npt.ArrayLike = 0.0) -> Array:
    """Return a row of (operation, part, number) for each part."""
    listed = np.empty((np.size(parts), 3))
    listed[:, 0], listed[:, 1], listed[:, 2] = operation, parts, numbers
    return listed


class Batch:
    """A list of accesses, and the numbers that they send and read. It can be played again."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, int, int]] = []
        self._numbers = [0.0]
        self.checked_for: Harness | None = None

    @classmethod
    def of(cls, listed: Array) -> Self:
        """Return a finished batch from rows of (operation, part, number)."""
        batch = cls().finished()
        batch.accesses = np.zeros(len(listed), port.ACCESS)
        batch.accesses["operation"], batch.accesses["part"] = listed[:, 0], listed[:, 1]
        batch.accesses["base"] = np.arange(1, len(listed) + 1)
        batch.values = np.append(0.0, listed[:, 2])
        batch.starts_ns = np.zeros(len(listed), np.int64)
        return batch

    def reserve(self, count: int) -> range:
        """Return places among `values`, to be filled before each play or read after it."""
        self._numbers += [0.0] * count
        return range(len(self._numbers) - count, len(self._numbers))

    def constant(self, number: float) -> int:
        self._numbers.append(number)
        return len(self._numbers) - 1

    def add(self, operation: int, part: int = 0, base: int = 0, offset: int = 0) -> None:
        self._rows.append((operation, part, base, offset))

    def finished(self) -> Self:
        self.accesses = np.array(self._rows, port.ACCESS)
        self.values = np.array(self._numbers, np.float64)
        self.starts_ns = np.zeros(len(self._rows), np.int64)
        del self._rows, self._numbers
        return self

    def check(self, harness: Harness) -> None:
        """Refuse an access that these boards cannot take: the kernel checks no index."""
        operation, part, base, offset = self.accesses.view(np.uint64).reshape(-1, 4).T
        of_hold = (operation == port.WRITE) | (operation == port.MEASURE)
        wrong = part >= np.where(of_hold, harness.gain_port + 1, harness.network.size)
        wrong |= (operation > port.STROBE) | (np.maximum(base, offset) >= self.values.size)
        if not wrong.any():
            numbers = self.values[base] + self.values[offset]
            is_wait = (operation == port.WAIT) | (operation == port.PACE)
            wrong = ~(np.abs(numbers) <= units.LONGEST_NS) | is_wait & (numbers < 0)
        if wrong.any():
            raise SpecError(
                f"access {wrong.argmax()} of a batch is {self.accesses[wrong.argmax()]}; give an "
                f"operation on a hold to {harness.gain_port} or a neuron to "
                f"{harness.network.size - 1}, with finite volts or a wait from 0"
            )
        self.checked_for = harness


class Boards(Protocol):
    harness: Harness

    def play(self, batch: Batch, cursor: Array, end: int, horizon_ns: int) -> None: ...

    def show(self, batch: Batch, cursor: Array, end: int) -> None: ...


class IoPort(Bus):
    LINES = (
        (Signal("controller.step", 4), 0),
        (Signal("controller.pattern", 48), 0),
        (Signal("controller.correct", 1), 0),
        (Signal("controller.perturbing", 1), 0),
        (Signal("dac.code", 32, signed=True), 0),
        (Signal("dac.writing", 1), 0),
        (Signal("adc.code", 32, signed=True), 0),
        (Signal("adc.busy", 1), 0),
    )

    def __init__(self, env: Clock, boards: Boards, settings: Settings) -> None:
        self._boards = boards
        super().__init__(env, settings)

    def configure(self, settings: Settings) -> None:
        self._settings = settings
        self._blank_cursor = np.zeros(port.CURSOR_SIZE, np.int64)
        self._blank_cursor[port.WRITE_COST] = settings.whole("port.write_time")
        self._blank_cursor[port.READ_COST] = settings.whole("port.read_time")

    def play(self, batch: Batch) -> Process[Array]:
        """Play a batch. Return the nanoseconds of writing, settling, converting and waiting."""
        if batch.checked_for is not self._boards.harness:
            batch.check(self._boards.harness)
        env, cursor, size = self.env, self._blank_cursor.copy(), batch.starts_ns.size
        cursor[port.PACED] = env.now
        first = 0
        while first < size:
            yield from env.give_way()
            now_ns = int(env.now)
            cursor[port.NOW] = max(now_ns, self.free_ns)
            before = cursor.copy() if self.recorder else cursor
            # The kernel runs ahead of the clock, so it must stop where anything else is due.
            horizon_ns = int(min(env.peek(), units.NEVER_NS))
            self._boards.play(batch, cursor, min(first + _ACCESSES_A_CALL, size), horizon_ns)
            end, self.free_ns = cursor[: port.NOW + 1].tolist()
            if self.recorder:
                self.draw(0, self._edges(batch, slice(first, end)))
                self._boards.show(batch, before, end)
            first = end
            yield env.timeout(self.free_ns - now_ns)
        return cursor[port.WRITING :]

    def _edges(self, batch: Batch, played: slice) -> Edges:
        settings, accesses, starts_ns = (
            self._settings,
            batch.accesses[played],
            batch.starts_ns[played],
        )
        numbers = batch.values[accesses["base"]] + batch.values[accesses["offset"]]
        writes = accesses["operation"] == port.WRITE
        reads = (accesses["operation"] == port.CONVERT) | (accesses["operation"] == port.MEASURE)
        written_ns = starts_ns[writes] + settings.whole("dac.settling_time")
        written_ns += settings.whole("capacitor.acquisition_time")
        read_ns = starts_ns[reads] + settings.whole("adc.conversion_time")
        top = 1 << (settings.whole("dac.bits") - 1)
        sent = np.clip(
            np.floor(numbers[writes] / converter_step_v(settings, "dac") + 0.5), -top, top - 1
        )
        return [
            ("dac.writing", written_ns, 0),
            ("dac.writing", starts_ns[writes], 1),
            ("dac.code", starts_ns[writes], sent),
            ("controller.perturbing", starts_ns[writes], accesses["offset"][writes] != 0),
            ("adc.busy", read_ns, 0),
            ("adc.busy", starts_ns[reads], 1),
            ("adc.code", read_ns, np.rint(numbers[reads] / converter_step_v(settings, "adc"))),
        ]
