"""Reading a table's cells as numbers or class labels, and refusing the bad ones."""

import re
import unicodedata
from array import array
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from chipsim.spec.notation import MAX_MAGNITUDE, is_missing, is_number, to_number
from chipsim.spec.table import Cells, Lines, Table, check_size, spell

MAX_CLASSES = 1_000

_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_GROUPING = re.compile(r"(?<=\d)[.,'\s](?=\d{3})")
# While a column is read, its nth word stands as n times this, which is above any number.
_WORD_STEP = 2.0**400


@dataclass(frozen=True)
class Column:
    """One column of a table, read."""

    table: Table
    position: int
    lines: Lines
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
        lines.frombytes(np.asarray(block.lines, np.int64).tobytes())
        check_size(table.source, len(lines), len(parts))
        for column, part in parts.items():
            part.frombytes(reader.read(block.columns[column], block.lines, column).tobytes())
    if table.mark.first and not table.mark.sure:
        line, column, cell, mark = table.mark.first
        problem = (
            f"is ambiguous, as {mark!r} could mark decimals or thousands; save the file "
            "with commas between cells, decimal points and no thousands separators"
        )
        raise table.bad_cell(line, column, cell, problem)

    def join(position: int) -> Column:
        values = np.frombuffer(parts[position])
        is_word = values >= _WORD_STEP
        values[is_word] = values[is_word] / _WORD_STEP - 1
        words = tuple(reader.words.get(position, ()))
        return Column(table, position, lines, values, is_word, words)

    return list(map(join, inputs)), list(map(join, targets))


class _CellReader:
    """Turns cells into numbers, and gathers the words in the target columns."""

    def __init__(self, table: Table, targets: Sequence[int]) -> None:
        self.words: dict[int, dict[str, int]] = {column: {} for column in targets}
        self._table = table

    def read(self, cells: Cells, lines: Lines, column: int) -> NDArray[np.float64]:
        """Return one column of a block."""
        if isinstance(cells, np.ndarray):
            if np.abs(cells).max() <= MAX_MAGNITUDE:
                return cells
            cells = list(map(spell, cells))
        first_rows = dict(zip(reversed(cells), reversed(range(len(cells))), strict=True))
        values = {
            cell: self._cell(cell.strip(), lines[first_rows[cell]], column)
            for cell in dict.fromkeys(cells)
        }
        return np.fromiter(map(values.__getitem__, cells), np.float64, len(cells))

    def _cell(self, cell: str, line: int, column: int) -> float:
        number = to_number(cell)
        if number is None:
            return self._word(unicodedata.normalize("NFC", cell), line, column)
        problem = self._table.mark.learn(line, column, cell)
        if abs(number) > MAX_MAGNITUDE:
            problem = f"is beyond the limit of {MAX_MAGNITUDE:g}; correct it or remove the row"
        if problem:
            raise self._table.bad_cell(line, column, cell, problem)
        return number

    def _word(self, cell: str, line: int, column: int) -> float:
        if cell not in self.words.get(column, ()):
            if problem := self._word_problem(cell, column):
                raise self._table.bad_cell(line, column, cell, problem)
            self.words[column][cell] = len(self.words[column])
        return (self.words[column][cell] + 1) * _WORD_STEP

    def _word_problem(self, cell: str, column: int) -> str | None:
        if is_missing(cell):
            what = "is a missing or infinite value" if cell else "is empty"
            return f"{what}; fill it in or remove the row"
        if "\n" in cell or "\r" in cell:
            return "runs over several lines; close its quotation mark"
        if _CONTROL_CHARACTER.search(cell):
            return "holds a control character; remove it"
        if column not in self.words:
            if is_number(_GROUPING.sub("", cell)):
                return "is not a number as it stands; leave out its thousands separators"
            labels = " or, if the column holds labels, name it in --target" if self.words else ""
            return f"is not a number; correct it{labels}"
        if len(self.words[column]) == MAX_CLASSES:
            return f"is one class more than the limit of {MAX_CLASSES:,}; choose another target"
        return None
