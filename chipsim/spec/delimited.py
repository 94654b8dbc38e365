"""Lines of delimited text as rows of cells, for tables and graphs alike.

numpy reads a block of rows at a time. It cannot say on which line or why a cell is wrong, so the
first rows, and any block that it refuses, are split by the csv module and looked at cell by cell.
"""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from chipsim.errors import SpecError
from chipsim.spec.notation import MAX_MAGNITUDE, DecimalMark, is_number
from chipsim.spec.table import Block, Cells, check_width

SAMPLE_ROWS = 50

_SEPARATORS = "\t;,| "  # Ties go to the first: 1,5;2,5 is two numbers with decimal commas.
_SAMPLE_CHARACTERS_A_LINE = 1_000
_BLOCK_CELLS = 65_536  # Small enough to stay in the processor's cache.
_FEWEST_BLOCK_ROWS = 200
_UNSPLIT = re.compile(r"[-+.\d]*[\t;,|]")
_PLAIN_NUMBER = re.compile(r"\s*[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?\s*", re.ASCII)

_split = partial(csv.reader, skipinitialspace=True)


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def width(self) -> int:
        """The number of cells up to the last one that is filled."""
        return next((n for n in range(len(self.cells), 0, -1) if self.cells[n - 1].strip()), 0)


def find_separator(lines: Iterable[str]) -> str:
    """Return the separator that splits off the most numbers, and then the most rows.

    csv.Sniffer looks for an even count in every line, which titles and decimal commas defeat.
    """
    filled = (line for line in lines if line.strip(_SEPARATORS + "\n"))
    head = [line[:_SAMPLE_CHARACTERS_A_LINE] for line in islice(filled, SAMPLE_ROWS)]
    # The words of a title would speak for spaces.
    sample = [line for line in head if re.search(r"\d", line)] or head
    sample = sample[len(sample) // 2 :]

    def fit(separator: str) -> tuple[int, int, bool]:
        split = (next(_split([line], delimiter=separator)) for line in sample)
        rows = [cells for cells in split if Row(0, cells).width > 1]
        cells = list(filter(str.strip, chain.from_iterable(rows)))
        words = [cell for cell in cells if not is_number(cell) or cell.rstrip().endswith(",")]
        if separator == " " and any(map(_UNSPLIT.match, words)):
            return 0, 0, False  # The spaces pad another separator, or belong to labels.
        return len(cells) - len(words), len(rows), not words

    return max(_SEPARATORS, key=fit)


class RowReader:
    """Goes through the lines of a file once. A space as the separator stands for tabs too."""

    def __init__(self, source: str, lines: Iterator[str], separator: str, line: int = 1) -> None:
        self.mark = DecimalMark(usual="," if separator == ";" else ".")
        self._source = source
        self._lines = lines
        self._separator = separator
        self._line = line

    def sample(self) -> list[Row]:
        """Return the first rows that are not blank."""
        return list(islice(self._rows(self._lines), SAMPLE_ROWS))

    def blocks(self, first_rows: list[Row], skipped: int, width: int) -> Iterator[Block]:
        """Yield these rows and all that are unread, without the first `skipped` columns."""
        rows, is_text = first_rows, [column < skipped for column in range(width)]
        while True:
            if rows:
                columns = self._columns(rows, width)
                yield Block([row.line for row in rows], columns[skipped:])
                # By now, whoever read that block has learnt its decimal mark.
                is_text = [
                    was or not all(map(_PLAIN_NUMBER.fullmatch, self._swap_all(cells)))
                    for was, cells in zip(is_text, columns, strict=True)
                ]
            lines = list(islice(self._lines, max(_FEWEST_BLOCK_ROWS, _BLOCK_CELLS // width)))
            if not lines:
                return
            if block := self._in_bulk(lines, is_text):
                rows = []
                self._line += len(lines)
                yield Block(block.lines, block.columns[skipped:])
            else:
                # A quoted cell may run on beyond these lines.
                rows = list(self._rows(chain(lines, self._lines), self._line + len(lines)))

    def _rows(self, lines: Iterable[str], end_line: int = 2**63) -> Iterator[Row]:
        if self._separator == " ":
            lines = (line.replace("\t", " ") for line in lines)
        reader, start = _split(lines, delimiter=self._separator), self._line
        try:
            while self._line < end_line and (cells := next(reader, None)) is not None:
                row, self._line = Row(self._line, cells), start + reader.line_num
                check_width(f"{self._source}, line {row.line}", len(cells))
                if any(map(str.strip, cells)):
                    yield row
        except csv.Error as error:
            raise SpecError(
                f"{self._source}, line {self._line}: {error}; "
                "look for a quotation mark that is not closed"
            ) from error

    def _columns(self, rows: list[Row], width: int) -> list[Sequence[str]]:
        for row in rows:
            if len(row.cells) < width or (len(row.cells) > width and row.width > width):
                raise SpecError(
                    f"{self._source}, line {row.line}: the table has {width} columns but this row "
                    f"has {row.width}; give each column one cell, and put quotation marks round "
                    "a cell that holds the separator"
                )
        return list(islice(zip(*(row.cells for row in rows), strict=False), width))

    def _in_bulk(self, lines: list[str], is_text: list[bool]) -> Block | None:
        """Return the rows in these lines, or None if they need a closer look."""
        tail = self._separator + " \t\n"
        lines = [line.rstrip(tail) for line in lines]
        filled = np.flatnonzero(np.fromiter(map(len, lines), np.intp, len(lines)))
        if not filled.size:
            return Block(filled, [()] * len(is_text))
        # The first row again at the end is swallowed, and missed, if a quotation is still open.
        text = "\n".join([*filter(None, lines), lines[filled[0]]])
        if "\0" in text:  # which `_swap` could turn into a point
            return None
        if self._separator == " ":
            text = text.replace("\t", " ")
        elif ' "' in text:
            if '""' in text:
                return None
            # numpy takes a quotation mark after padding for part of the cell.
            text = re.sub(rf' (?<![^\n{re.escape(self._separator)}] ) *"', '"', text)
        with suppress(ValueError):
            records = np.loadtxt(
                self._swap(text).split("\n"),
                dtype=[("", object if kept else np.float64) for kept in is_text],
                delimiter=self._swap(self._separator).strip(" ") or None,
                comments=None,
                quotechar='"',
                ndmin=1,
            )[:-1]
            columns = [records[name] for name in records.dtype.names or ()]
            numbers = (column for column in columns if column.dtype != object)
            if len(records) == len(filled) and all(abs(c).max() <= MAX_MAGNITUDE for c in numbers):
                cells: list[Cells] = [
                    self._swap_all(column.tolist()) if column.dtype == object else column
                    for column in columns
                ]
                return Block(self._line + filled, cells)
        return None

    def _swap(self, text: str) -> str:
        """Exchange the point, which is numpy's only decimal mark, with the table's own.

        While that is unsure, a null stands in, so that numpy refuses any number with a mark.
        """
        if self.mark.sure == ".":
            return text
        pair = b"." + (self.mark.sure or "\0").encode()
        return text.encode().translate(bytes.maketrans(pair, pair[::-1])).decode()

    def _swap_all(self, cells: Sequence[str]) -> list[str]:
        return self._swap("\r".join(cells)).split("\r")  # Reading made each \r of the file a \n.
