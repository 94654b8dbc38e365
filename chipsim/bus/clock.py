"""SimPy's environment, as a machine needs it: in whole nanoseconds, and run a process at a time."""

from collections.abc import Generator
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar, cast

import simpy
from simpy.core import SimTime

from chipsim.errors import SpecError
from chipsim.units import NEVER_NS

_SHORT_NS = 2**29  # most waits are, and need not look at the time

Returned = TypeVar("Returned")
Process: TypeAlias = Generator[simpy.Event, Any, Returned]


class Clock(simpy.Environment):
    def __init__(self, now_ns: int) -> None:
        super().__init__(now_ns)
        self._living: dict[simpy.Process, Process[Any]] = {}

    def timeout(self, delay: SimTime = 0, value: Any = None) -> simpy.Event:  # type: ignore[override]
        if delay > _SHORT_NS and delay >= NEVER_NS - self.now:
            return simpy.Event(self)
        # After one float from a user, such as 1e6, SimPy's time would be a float for good.
        return simpy.Timeout(self, delay if type(delay) is int else round(delay), value)

    def process(self, generator: Process[Any]) -> simpy.Process:
        started = simpy.Process(self, generator)
        self._living[started] = generator
        started.callbacks.append(self._living.pop)  # type: ignore[arg-type]
        return started

    def give_way(self) -> tuple[simpy.Event, ...]:
        """Yield from this before `peek`, which cannot see a process woken with the caller."""
        return (self.timeout(),) if len(self._living) > 1 else ()

    def complete(self, generator: Process[Returned]) -> Returned:
        """Run a process to its end. If anything is raised, it and its children end there."""
        earlier, end = set(self._living), self.process(generator)
        try:
            return cast(Returned, self.run(end))
        except BaseException as error:
            for process in [each for each in self._living if each not in earlier]:
                self._cut_off(process)
            if isinstance(error, RuntimeError) and str(error).startswith("No scheduled events"):
                raise SpecError(
                    "the controller waits for an event that never comes, or not within the 146 "
                    "years that the clock counts; trigger it, or wait less"
                ) from None
            raise

    def _cut_off(self, process: simpy.Process) -> None:
        """SimPy would resume it in the next run, and stop that run with this one's result."""
        process.callbacks.clear()
        process.defused = True
        if process.target and (waiting := process.target.callbacks):
            waiting[:] = [
                call for call in waiting if getattr(call, "__self__", None) is not process
            ]
        with suppress(RuntimeError):  # its `finally` wants more time, and there is none
            self._living.pop(process).close()
