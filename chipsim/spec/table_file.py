"""Finding the table in a CSV file: its separator, its header and its rows."""

import csv
import statistics
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from typing import NamedTuple, TextIO

from chipsim.errors import SpecError
from chipsim.spec.cells import is_missing, to_number
from chipsim.spec.data_file import open_data
from chipsim.spec.table import Block, Table, numbered

MAX_FILE_BYTES = 1_000_000_000

_SEPARATORS = "\t;,| "  # Ties go to the first: 1,5;2,5 is two numbers with decimal commas.
_SAMPLE_LINES = 50
_SAMPLE_CELLS_A_ROW = 100
_BLOCK_CELLS = 16_384  # Small enough to stay in the processor's cache.


class _Row(NamedTuple):
    line: int
    cells: list[str]


@contextmanager
def open_table(source: str) -> Iterator[Table]:
    """Open a CSV file as a table, whose rows can be read until the context ends."""
    with open_data(
        source,
        "CSV",
        MAX_FILE_BYTES,
        if_too_large="use a sample of the rows",
        save_as="'CSV UTF-8'",
    ) as file:
        yield _find_table(source, file)


def _find_table(source: str, file: TextIO) -> Table:
    head = list(islice(filter(str.strip, file), _SAMPLE_LINES))
    separator = max(_SEPARATORS, key=lambda candidate: _fit(head, candidate))
    file.seek(0)
    rows = _rows(source, file, separator)
    sample = list(islice(rows, _SAMPLE_LINES))
    if not sample:
        raise SpecError(f"{source} is empty; give one row for each pattern")
    width = max(statistics.multimode(_width(row.cells) for row in sample))
    start, has_header = _find_start(source, sample, width)
    first, body = sample[start], sample[start + has_header :]
    if has_header:
        width = _width(first.cells)
    # Data frames are saved with their row numbers in a first column that has no name.
    skipped = int(has_header and not first.cells[0].strip())
    if width - skipped < 2:
        raise SpecError(
            f"{source} has one column, but a task needs an input and a target; "
            "separate the columns with commas, semicolons or tabs"
        )
    if not body:
        raise SpecError(f"{source} has a header but no rows; give one row for each pattern")

    names, notes = numbered("column ", width), []
    if start:
        notes.append(f"the text above line {first.line} of {source} was skipped as a title")
    if skipped:
        notes.append(f"the unnamed first column of {source} was skipped as row names")
    if has_header:
        given = zip(first.cells, names, strict=False)
        names = tuple(" ".join(name.split()) or default for name, default in given)
    else:
        notes.append(f"{source} has no header, so line {first.line} was read as data")
    return Table(
        source,
        names[skipped:],
        _blocks(source, chain(body, rows), skipped, width),
        has_header=has_header,
        usual_decimal_mark="," if separator == ";" else ".",
        first_column_number=1 + skipped,
        notes=tuple(notes),
    )


def _fit(lines: list[str], separator: str) -> tuple[int, int]:
    """Score a separator by the numbers, then the rows, that it splits off.

    csv.Sniffer looks for an even count in every line, which titles and decimal commas defeat.
    """
    rows = []
    with suppress(SpecError):
        rows = [row.cells for row in _rows("", lines, separator) if _width(row.cells) > 1]
    cells = (cell for row in rows for cell in row[:_SAMPLE_CELLS_A_ROW])
    return sum(to_number(cell) is not None for cell in cells), len(rows)


def _rows(source: str, lines: Iterable[str], separator: str) -> Iterator[_Row]:
    """Yield the rows that are not blank, each with the line on which it starts."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield _Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise SpecError(
            f"{source}, line {line}: {error}; look for a quotation mark that is not closed"
        ) from error


def _width(cells: list[str]) -> int:
    """Return the number of cells up to the last one that is filled."""
    return next((count for count in range(len(cells), 0, -1) if cells[count - 1].strip()), 0)


def _find_start(source: str, sample: list[_Row], width: int) -> tuple[int, bool]:
    """Return the index of the first row below any title, and whether that row is a header."""
    rows = [row.cells for row in sample]
    columns = range(min(width, _SAMPLE_CELLS_A_ROW))
    numbers = [{i for i in columns[: len(row)] if to_number(row[i]) is not None} for row in rows]
    with_numbers = sum(map(bool, numbers))
    numeric = {i for i in columns if 2 * sum(i in found for found in numbers) > with_numbers}
    if not numeric:
        return 0, True

    header, data = None, []
    for index, (row, found) in enumerate(zip(rows, numbers, strict=True)):
        # A damaged first row must be refused as data, not pass for a title or a header.
        values = numeric & (found | {i for i in columns[: len(row)] if is_missing(row[i])})
        if values == numeric or (found and 2 * len(values) >= len(numeric)):
            data.append(index)
            # A short row such as "Run,3" is still a title if a header follows it.
            if 0 in found or _width(row) >= width:
                break
        elif 2 * sum(bool(cell.strip()) for cell in row) >= width and _width(row) > 1:
            if header is not None:
                _refuse_two_headers(source, sample[header], sample[index], width)
            header = index
    return (min(data, default=0), False) if header is None else (header, True)


def _refuse_two_headers(source: str, upper: _Row, lower: _Row, width: int) -> None:
    if lower.line == upper.line + 1 and _width(upper.cells) == width == _width(lower.cells):
        raise SpecError(
            f"{source}: lines {upper.line} and {lower.line} could each be the header, as they "
            "hold text in columns of numbers; remove one, or put a blank line below a title"
        )


def _blocks(source: str, rows: Iterator[_Row], skipped: int, width: int) -> Iterator[Block]:
    while block := list(islice(rows, 1 + _BLOCK_CELLS // width)):
        for line, cells in block:
            if len(cells) < width or (len(cells) > width and _width(cells) > width):
                raise SpecError(
                    f"{source}, line {line}: the table has {width} columns but this row has "
                    f"{_width(cells)}; give each column one cell, and put quotation marks round "
                    "a cell that holds the separator"
                )
        lines, cell_rows = zip(*block, strict=True)
        yield Block(lines, list(zip(*cell_rows, strict=False))[skipped:width])
