"""What a signal is, and how users pick some by pattern."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, TypeAlias

from chipsim.errors import SpecError

STEP_SIGNALS = ("controller.step", "vme.step")
STEP_NAMES = {
    "0": "idle",
    "1": "1 release outputs",
    "2": "2 present inputs",
    "3": "3 anneal",
    "4": "4 student latch",
    "5": "5 read states",
    "6": "6 clamp outputs",
    "7": "7 teacher latch",
    "8": "8 adjust weights",
}

Scope: TypeAlias = dict[str, "Scope | int"]


class Signal(NamedTuple):
    """One line of a waveform. Dots in the name separate scopes: `chip0.neuron3`."""

    name: str
    bits: int = 0  # 0 for an analog value
    signed: bool = False

    @property
    def kind(self) -> str:
        """Return its type in a waveform file."""
        return "real" if not self.bits else "integer" if self.signed else "wire"


def by_scope(signals: Sequence[Signal]) -> Scope:
    """Return a tree of the signals' names, with each one's index as its leaf."""
    root: dict[str, Any] = {}
    for index, signal in enumerate(signals):
        *scope_names, name = signal.name.split(".")
        scope = root
        for scope_name in scope_names:
            scope = scope.setdefault(scope_name, {})
        scope[name] = index
    return root


def as_listed(name: str) -> str:
    """A learning chip has one synapse for a pair of neurons, listed with the higher one first."""
    pair = re.fullmatch(r"(chip\d+\.w)(\d{1,2})_(\d{1,2})", name)
    return f"{pair[1]}{pair[3]}_{pair[2]}" if pair and int(pair[2]) < int(pair[3]) else name


def split_globs(globs: str | Sequence[str]) -> list[str]:
    """Return the globs in a list, or between commas."""
    joined = ",".join([globs] if isinstance(globs, str) else globs)
    return [glob.strip().lower() for glob in joined.split(",")]


def matching(names: Iterable[str], globs: str | Sequence[str], scopes: Sequence[str]) -> list[str]:
    """Return the names that any glob matches, in their own order. `scopes` are for the error."""
    names = list(names)
    chosen: set[str] = set()
    for glob in split_globs(globs):
        is_match = re.compile(fnmatch.translate(as_listed(glob))).match
        found = [name for name in names if is_match(name.lower())]
        if not found:
            hints = ", ".join(f"{scope}.*" for scope in dict.fromkeys([*scopes[:3], scopes[-1]]))
            raise SpecError(f"no signal matches {glob!r}; try {hints}")
        chosen.update(found)
    return [name for name in names if name in chosen]
