"""What a signal is, and how users pick some by pattern."""

import fnmatch
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chipsim.errors import SpecError


class Signal(NamedTuple):
    """One line of a waveform. Dots in the name separate scopes: `chip0.neuron3`."""

    name: str
    bits: int = 0  # 0 for an analog value
    signed: bool = False


def split_globs(globs: str | Sequence[str]) -> list[str]:
    """Return the globs in a list, or between commas."""
    joined = ",".join([globs] if isinstance(globs, str) else globs)
    return [glob.strip().lower() for glob in joined.split(",")]


def matching(names: Iterable[str], globs: str | Sequence[str], scopes: Sequence[str]) -> list[str]:
    """Return the names that any glob matches, in their own order. `scopes` are for the error."""
    names = list(names)
    chosen: set[str] = set()
    for glob in split_globs(globs):
        found = fnmatch.filter(names, glob)
        if not found:
            hints = ", ".join(f"{scope}.*" for scope in dict.fromkeys([*scopes[:3], scopes[-1]]))
            raise SpecError(f"no signal matches {glob!r}; try {hints}")
        chosen.update(found)
    return [name for name in names if name in chosen]
