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


def matching(names: Iterable[str], globs: str | Sequence[str]) -> list[str]:
    """Return the names that any glob matches, in their own order. Commas separate globs."""
    names = list(names)
    chosen: set[str] = set()
    for glob in ",".join([globs] if isinstance(globs, str) else globs).split(","):
        found = fnmatch.filter(names, glob.strip().lower())
        if not found:
            scopes = list(dict.fromkeys(f"{name.partition('.')[0]}.*" for name in names))
            raise SpecError(f"no signal matches {glob!r}; try {', '.join(scopes[:6])}")
        chosen.update(found)
    return [name for name in names if name in chosen]
