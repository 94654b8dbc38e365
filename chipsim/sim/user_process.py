"""Running a controller that a user wrote."""

import inspect
from typing import Any

from chipsim.bus.bus import Process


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
