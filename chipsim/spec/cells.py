"""Reading a table's cells as numbers or class labels, and refusing the bad ones."""

import math
import re
from array import array
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chipsim.spec.table import Cells, Table, check_size, spell

MAX_CLASSES = 1_000
MAX_MAGNITUDE = 1e100  # Leaves room for sums and differences.

_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,\d+)?|[.,]\d+)(e[+-]?\d+)?", re.IGNORECASE)
_MAYBE_THOUSANDS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_MISSING = re.compile(r"|\?|n/?a|null|<na>|[+-]?(nan|inf|infinity)|#n/a|#\S+[!?]", re.IGNORECASE)
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_TRUTH_VALUES = {"false": 0.0, "true": 1.0}


def to_number(cell: str) -> float | None:
    """Return the number in a cell, written with either decimal mark, or None."""
    text = cell.strip().replace("\N{MINUS SIGN}", "-")
    if _NUMBER.fullmatch(text):
        return float(text.replace(",", "."))
    return _TRUTH_VALUES.get(text.lower())


def is_missing(cell: str) -> bool:
    """Tell whether a cell is empty, or holds what programs write for a lacking value."""
    return _MISSING.fullmatch(cell.strip()) is not None


@dataclass(frozen=True)
class Column:
    """One column of a table, read."""

    table: Table
    position: int
    lines: Sequence[int]
    values: NDArray[np.float64]  # Where `is_word` is set, an index into `words`.
    is_word: NDArray[np.bool_]
    words: tuple[str, ...]

    @property
    def name(self) -> str:
        return self.table.names[self.position]

    def refuse(self, bad: NDArray[np.bool_], problem: str) -> None:
        """Raise an error for the first of the marked rows, if there is one."""
        if bad.any():
            row = int(bad.argmax())
            value = self.words[int(self.values[row])] if self.is_word[row] else self.values[row]
            raise self.table.bad_cell(self.lines[row], self.position, value, problem)

    def classes(self) -> tuple[list[str], NDArray[np.intp]]:
        """Return the sorted labels, numbers first, and each row's index among them."""
        numbers = np.unique(self.values[~self.is_word])
        ranks = np.argsort(np.argsort(np.array(self.words, dtype=object)))
        indices = np.searchsorted(numbers, self.values)
        indices[self.is_word] = len(numbers) + ranks[self.values[self.is_word].astype(np.intp)]
        return [*map(spell, numbers), *sorted(self.words)], indices


def read_columns(
    table: Table, inputs: Sequence[int], targets: Sequence[int]
) -> tuple[list[Column], list[Column]]:
    """Return the input and the target columns at these positions. Only targets may hold words."""
    reader = _CellReader(table, targets)
    # These grow in place; joining numpy blocks at the end would double the memory.
    parts = {column: array("d") for column in (*inputs, *targets)}
    lines = array("q")
    for block in table.blocks:
        lines.extend(block.lines)
        check_size(table.source, len(lines), len(parts))
        for column, part in parts.items():
            part.frombytes(reader.read(block.columns[column], block.lines, column).tobytes())
    reader.check_decimal_mark()

    def join(position: int) -> Column:
        values = np.frombuffer(parts[position])
        is_word = np.isnan(values)
        values[is_word] = reader.word_indices.get(position, [])
        words = tuple(reader.words.get(position, ()))
        return Column(table, position, lines, values, is_word, words)

    return list(map(join, inputs)), list(map(join, targets))


class _CellReader:
    """Turns cells into numbers, with NaN for a word, and holds a table to one decimal mark."""

    def __init__(self, table: Table, targets: Sequence[int]) -> None:
        self.words: dict[int, dict[str, int]] = {column: {} for column in targets}
        self.word_indices: dict[int, list[int]] = {column: [] for column in targets}
        self._table = table
        self._mark = ""
        self._first_marked = (0, 0, "")
        self._mark_is_sure = False

    def read(self, cells: Cells, lines: Sequence[int], column: int) -> NDArray[np.float64]:
        """Return one column of a block."""
        numbers = cells if isinstance(cells, np.ndarray) else self._plain_numbers(cells)
        if numbers is not None and np.abs(numbers).max() <= MAX_MAGNITUDE:
            return numbers
        placed = zip(cells, lines, strict=True)
        return np.array([self._cell(spell(cell).strip(), line, column) for cell, line in placed])

    def check_decimal_mark(self) -> None:
        """Refuse a table in which no number shows that its mark is a decimal one."""
        if self._mark and not self._mark_is_sure:
            raise self._table.bad_cell(
                *self._first_marked,
                f"is ambiguous, as {self._mark!r} could mark decimals or thousands; save the file "
                "with commas between cells, decimal points and no thousands separators",
            )

    def _plain_numbers(self, cells: Sequence[str]) -> NDArray[np.float64] | None:
        """Convert in bulk, many times faster, if no cell needs a closer look."""
        text = "".join(cells)
        # float() would read the label 1_2 as twelve.
        if any(sign in text for sign in "_.," if not (self._mark_is_sure and sign == self._mark)):
            return None
        if "," in text:
            cells = [cell.replace(",", ".") for cell in cells]
        with suppress(ValueError):
            return np.fromiter(map(float, cells), np.float64, len(cells))
        return None

    def _cell(self, cell: str, line: int, column: int) -> float:
        if cell in self.words.get(column, ()) or (number := to_number(cell)) is None:
            self._add_word(cell, line, column)
            return math.nan
        if abs(number) > MAX_MAGNITUDE:
            problem = f"is beyond the limit of {MAX_MAGNITUDE:g}; correct it or remove the row"
            raise self._table.bad_cell(line, column, cell, problem)
        for mark in ".,":
            if mark in cell:
                self._add_mark(mark, cell, line, column)
        return number

    def _add_mark(self, mark: str, cell: str, line: int, column: int) -> None:
        if not self._mark:
            self._mark, self._first_marked = mark, (line, column, cell)
        if mark != self._mark:
            other_line, _, other = self._first_marked
            problem = (
                f"has {mark!r} where {other!r} on line {other_line} has {self._mark!r}; "
                "use one decimal mark throughout, and no thousands separators"
            )
            raise self._table.bad_cell(line, column, cell, problem)
        if mark == self._table.usual_decimal_mark or not _MAYBE_THOUSANDS.fullmatch(cell):
            self._mark_is_sure = True

    def _add_word(self, cell: str, line: int, column: int) -> None:
        if cell not in self.words.get(column, ()):
            if problem := self._word_problem(cell, column):
                raise self._table.bad_cell(line, column, cell, problem)
            self.words[column][cell] = len(self.words[column])
        self.word_indices[column].append(self.words[column][cell])

    def _word_problem(self, cell: str, column: int) -> str | None:
        if is_missing(cell):
            what = "is a missing or infinite value" if cell else "is empty"
            return f"{what}; fill it in or remove the row"
        if "\n" in cell or "\r" in cell:
            return "runs over several lines; close its quotation mark"
        if _CONTROL_CHARACTER.search(cell):
            return "holds a control character; remove it"
        if column not in self.words:
            return "is not a number; correct it or, if the column holds labels, name it in --target"
        if len(self.words[column]) == MAX_CLASSES:
            return f"is one class more than the limit of {MAX_CLASSES:,}; choose another target"
        return None
