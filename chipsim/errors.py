"""The errors that a user can cause.

Each takes one message and nothing else, because SimPy rebuilds a process's exception from its args.
"""

import difflib
from collections.abc import Iterable
from typing import Any


class ChipsimError(Exception):
    """Base of every error that a user can cause."""

    # Of work that finished, where only its plot or CSV file could not be written.
    result: Any = None


class SpecError(ChipsimError):
    """Bad input: the message names the value, the limit and the fix."""


class RunError(ChipsimError):
    """The emulated run itself failed."""


class BusError(RunError):
    """A transfer that no device answered."""


class BusHeldError(BusError):
    """A transfer that could not begin, because the last one's acknowledgement never ended."""


def unknown(kind: str, name: object, known: Iterable[str]) -> SpecError:
    """Return the error for a name that is not among the known ones, with the nearest of them."""
    names = list(known)
    nearest = difflib.get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    if nearest:
        return SpecError(f"unknown {kind} {name!r:.80}; did you mean {nearest[0]!r}?")
    shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return SpecError(f"unknown {kind} {name!r:.80}; choose from {shown}")
