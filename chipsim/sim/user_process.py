"""Running a controller that a user wrote."""

from types import GeneratorType
from typing import Any

import simpy

from chipsim.bus.clock import Process
from chipsim.errors import SpecError


def delegating(process: Any) -> Process[Any]:
    """Let a user's process `yield driver.step()` as well as `yield from` it."""
    try:
        awaited = next(process)
        while True:
            try:
                if isinstance(awaited, simpy.Event):
                    reply = yield awaited
                elif isinstance(awaited, GeneratorType):
                    reply = yield from delegating(awaited)
                else:
                    raise SpecError(
                        f"a controller yielded {awaited!r}; yield a step or a SimPy event, "
                        'such as driver.wait("1ms")'
                    )
            except BaseException as error:
                awaited = process.throw(error)
            else:
                awaited = process.send(reply)
    except StopIteration as end:
        return end.value
