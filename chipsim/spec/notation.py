"""How numbers are written in a cell, and which decimal mark a table uses."""

import re
from typing import NamedTuple

from chipsim import units

MAX_MAGNITUDE = 1e100  # Leaves room for sums and differences.

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MISSING = re.compile(
    r"|\?|n/?a|null|<(na|missing|undefined)>|[+-]?(nan|inf|infinity)|#n/[abd]|#nv|#\S+[!?]|err:\d+",
    re.IGNORECASE,
)
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def to_number(cell: str) -> float | None:
    """Return the number in a cell, written with either decimal mark, or None."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _TRUTH_VALUES.get(text.lower())


def is_number(cell: str) -> bool:
    return to_number(cell) is not None


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds what programs write for a lacking value."""
    return _MISSING.fullmatch(cell.strip()) is not None


class Marked(NamedTuple):
    line: int
    column: int
    cell: str
    mark: str


class DecimalMark:
    """What a table's numbers have shown so far of its one decimal mark."""

    def __init__(self, usual: str = ".") -> None:
        self.first: Marked | None = None
        self.sure = ""  # The mark, once a number has shown that it does not separate thousands.
        self._usual = usual

    def learn(self, line: int, column: int, number: str) -> str | None:
        """Take note of a number's mark, and return the problem with it, if there is one."""
        mark = "." if "." in number else "," if "," in number else ""
        if not mark or mark == self.sure:
            return None
        first = self.first = self.first or Marked(line, column, number, mark)
        if mark != first.mark:
            return (
                f"has {mark!r} where {first.cell!r} on line {first.line} has {first.mark!r}; "
                "use one decimal mark throughout, and no thousands separators"
            )
        if mark == self._usual or not units.may_be_thousands(number):
            self.sure = mark
        return None
