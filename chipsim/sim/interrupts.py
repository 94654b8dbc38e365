"""Letting Ctrl-C wait for the end of a pattern, where a machine can be saved."""

import _thread
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 0.6  # after this, or a second Ctrl-C, the run stops wherever it is


@contextmanager
def deferred(wanted: bool) -> Iterator[Callable[[], bool]]:
    """Give a function that says whether Ctrl-C was pressed. It is raised as the block ends."""
    is_main = threading.current_thread() is threading.main_thread()
    if not (wanted and is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
        yield lambda: False
        return
    pressed = threading.Event()
    patience = threading.Timer(_PATIENCE_SECONDS, _thread.interrupt_main)

    def on_press(*_: Any) -> None:
        pressed.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        patience.start()

    def was_pressed() -> bool:
        if pressed.is_set():
            patience.cancel()
        return pressed.is_set()

    signal.signal(signal.SIGINT, on_press)
    try:
        yield was_pressed
    finally:
        patience.cancel()
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if pressed.is_set():
        raise KeyboardInterrupt
