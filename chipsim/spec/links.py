"""Links as people write them: `0 -> 2`, `2 <-> 4`, or `0, 1, bias -> 2..5` for every such pair."""

import re
from collections.abc import Sequence

import numpy as np
import numpy.typing as npt

from chipsim.errors import SpecError

_ARROW = re.compile("(<?->)")
_NEURONS = re.compile(r"(\d{1,9})(?:\s*\.\.\s*(\d{1,9}))?", re.ASCII)


def _neurons(written: str, link: str, size: int) -> npt.NDArray[np.intp]:
    named = np.zeros(size, np.bool_)
    for word in written.lower().replace("bias", f" {size - 1} ").split(","):
        found = _NEURONS.fullmatch(word.strip())
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        if not first <= last < size:
            raise SpecError(
                f"the link {link!r} names {written.strip()!r}, but the neurons are 0 to "
                f"{size - 2} and bias; write one, a list like 0, 1, or a range like 0..1"
            )
        named[first : last + 1] = True
    return np.flatnonzero(named)


def mark(matrix: npt.NDArray[np.generic], link: object, value: float) -> None:
    """Set `matrix[target, source]` for every pair that a link names."""
    parts = _ARROW.split(link) if isinstance(link, str) else []
    if len(parts) != 3:
        raise SpecError(f'{link!r} is no link; write "0 -> 2" for one way, or "0 <-> 2" for both')
    sources, targets = (_neurons(part, str(link), len(matrix)) for part in parts[::2])
    if sources.size == targets.size == 1 and sources[0] == targets[0]:
        raise SpecError(f"the link {link!r} joins a neuron to itself; name two neurons")
    diagonal = matrix[targets, targets]  # so that 2..5 <-> 2..5 joins each to the others
    matrix[np.ix_(targets, sources)] = value
    if parts[1] == "<->":
        matrix[np.ix_(sources, targets)] = value
    matrix[targets, targets] = diagonal


def parse(written: str | Sequence[str], size: int) -> npt.NDArray[np.bool_]:
    """Return `links[target, source]` for a list of links, or one text with `;` between them."""
    links = np.zeros((size, size), np.bool_)
    for link in filter(str.strip, written.split(";")) if isinstance(written, str) else written:
        mark(links, link, True)
    return links


def _ranges(neurons: npt.NDArray[np.intp]) -> str:
    runs = np.split(neurons, np.flatnonzero(np.diff(neurons) > 1) + 1)
    return ", ".join(f"{run[0]}..{run[-1]}" if run.size > 1 else f"{run[0]}" for run in runs)


def show(links: npt.NDArray[np.bool_]) -> list[str]:
    """Write what feeds each neuron, so that `parse` reads it back."""
    return [f"{_ranges(np.flatnonzero(row))} -> {n}" for n, row in enumerate(links) if row.any()]
