"""Finding the table in a CSV file: below which title, with which header, from which column."""

import re
import statistics
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import chain, takewhile
from typing import TextIO

from chipsim.errors import SpecError
from chipsim.spec.data_file import lines_of, open_data, pieces
from chipsim.spec.delimited import Row, RowReader, find_separator
from chipsim.spec.notation import is_missing, is_number
from chipsim.spec.table import Table, numbered

MAX_FILE_BYTES = 1_000_000_000

_SAMPLE_CELLS_A_ROW = 100
_NO_NAME = re.compile(r"|Unnamed: [\d.]+|\.\.\.\d+")  # as pandas and readr fill a blank in


@contextmanager
def open_table(source: str, trained_on: Collection[str] = ()) -> Iterator[Table]:
    """Open a CSV file as a table, whose rows can be read until the context ends.

    A column that a network was `trained_on` is never taken for row names.
    """
    with open_data(
        source, MAX_FILE_BYTES, if_too_large="use a sample of the rows", save_as="'CSV UTF-8'"
    ) as file:
        yield _find_table(source, file, trained_on)


def _find_table(source: str, file: TextIO, trained_on: Collection[str]) -> Table:
    def lines() -> Iterator[str]:
        return chain.from_iterable(map(lines_of, pieces(source, file)))

    separator = find_separator(lines())
    reader = RowReader(source, lines(), separator)
    sample = reader.sample()
    if not sample:
        raise SpecError(f"{source} is empty; give one row for each pattern")
    remarks = len(list(takewhile(_is_remark, sample[:-1])))
    width = max(statistics.multimode(row.width for row in sample[remarks:]))
    remarks -= bool(remarks) and _names_columns(sample[remarks - 1], width)
    start, has_header = _find_start(source, sample[remarks:], width)
    start += remarks
    first, body, notes = sample[start], sample[start + has_header :], []
    if start:
        notes.append(f"the text above line {first.line} of {source} was skipped as a title")
    if not has_header and _is_numbered_header(source, first, body[1:]):
        has_header, body = True, body[1:]
        notes.append(f"line {first.line} of {source} counts the columns, and was read as a header")
    if has_header:
        first = _aligned(source, first, body, separator)
        width = first.width
    else:
        notes.append(f"{source} has no header, so line {first.line} was read as data")

    skipped = _margin([first, *body])
    if has_header and (unnamed := _row_name_columns(first.cells[skipped:width], trained_on)):
        skipped += unnamed
        which = (
            "first column of {} was" if unnamed == 1 else f"first {unnamed} columns of {{}} were"
        )
        notes.append(f"the unnamed {which.format(source)} skipped as row names")
    if width - skipped < 2:
        raise SpecError(
            f"{source} has one column, but a task needs an input and a target; "
            "separate the columns with commas, semicolons or tabs"
        )
    if not body:
        raise SpecError(f"{source} has a header but no rows; give one row for each pattern")
    names = numbered("column ", width)[skipped:]
    if has_header:
        given = zip(first.cells[skipped:], names, strict=False)
        names = tuple(" ".join(name.split()) or default for name, default in given)
    return Table(
        source,
        names,
        reader.blocks(body, skipped, width),
        has_header=has_header,
        mark=reader.mark,
        first_column_number=1 + skipped,
        notes=tuple(notes),
    )


def _is_remark(row: Row) -> bool:
    return row.cells[0].partition(" ")[0] in ("#", "%")


def _names_columns(remark: Row, width: int) -> bool:
    """Tell whether the last remark is a header, as numpy.savetxt writes it."""
    has_label = any(cell.endswith((":", "=")) for cell in remark.cells)
    return remark.width - width in (0, remark.cells[0] == "#") and not has_label


def _row_name_columns(names: list[str], trained_on: Collection[str]) -> int:
    """Data frames are saved with their row names first, in columns that have no name."""
    unused = takewhile(lambda name: name not in trained_on, map(str.strip, names))
    count = len(list(takewhile(_NO_NAME.fullmatch, unused)))
    return count if len(names) - count >= 2 else min(count, 1)


def _margin(rows: list[Row]) -> int:
    """Return the number of empty columns to the left of a table."""
    return min(next(i for i, cell in enumerate(row.cells) if cell.strip()) for row in rows)


def _find_start(source: str, sample: list[Row], width: int) -> tuple[int, bool]:
    """Return the index of the first row below any title, and whether that row is a header."""
    margin = _margin(sample[len(sample) // 2 :])
    columns = range(min(width, margin + _SAMPLE_CELLS_A_ROW))
    numbers = [{i for i in columns[: len(r.cells)] if is_number(r.cells[i])} for r in sample]
    with_numbers = sum(map(bool, numbers))
    numeric = {i for i in columns if 2 * sum(i in found for found in numbers) > with_numbers}
    if not numeric:
        return 0, True

    header, data = None, []
    for index, (row, found) in enumerate(zip(sample, numbers, strict=True)):
        # A damaged first row must be refused as data, not pass for a title or a header.
        missing = {i for i in columns[: len(row.cells)] if is_missing(row.cells[i])}
        values = numeric & (found | missing)
        filled = sum(bool(cell.strip()) for cell in row.cells)
        is_damaged = filled > 1 or found  # and not a title in a spreadsheet's full row
        if (is_damaged and values == numeric) or (found and 2 * len(values) >= len(numeric)):
            data.append(index)
            # A row such as "Run 2 of 12" is still a title if a header follows it.
            if (margin in found and filled > 1) or (values == numeric and row.width == width):
                break
        elif 2 * filled >= width - margin and filled > 1:
            if header is not None:
                _refuse_two_headers(source, sample[header], row, width)
            header = index
    return (min(data, default=0), False) if header is None else (header, True)


def _refuse_two_headers(source: str, upper: Row, lower: Row, width: int) -> None:
    if lower.line == upper.line + 1 and upper.width == width:
        raise SpecError(
            f"{source}: lines {upper.line} and {lower.line} could each be the header, as they "
            "hold text in columns of numbers; remove one, or put a blank line below a title"
        )


def _is_numbered_header(source: str, first: Row, below: list[Row]) -> bool:
    """Tell whether a row is 0,1,2 and perhaps names, as pandas heads columns that have none."""
    names = [cell.strip() for cell in first.cells[: first.width]]
    start = int(not names[0])
    count = next((i for i, name in enumerate([*names[start:], ""]) if name != str(i)))
    columns = list(zip(*(row.cells for row in below), strict=False))[: len(names)]
    if len(columns) < len(names) or any(map(is_number, names[start + count :])):
        return False
    if start:
        return count > 0 and all(map(str.strip, columns[0]))
    if count < 3 or names[-1] in map(str.strip, columns[-1]):
        return False
    if any(all("." in cell or "," in cell for cell in cells) for cells in columns[:count]):
        return True
    raise SpecError(
        f"{source}, line {first.line}: it counts 0, 1, 2, and could be a header or data; "
        "start the file with a header whose names are not numbers"
    )


def _aligned(source: str, header: Row, body: list[Row], separator: str) -> Row:
    """Return a header with each name above its column."""
    cells, widths = header.cells, {row.width for row in body}
    if cells[0] == "#" and widths == {header.width - 1}:  # numpy.savetxt
        return Row(header.line, cells[1:])
    # R's write.table gives row numbers no cell in the header. Between commas, a cell too many is
    # more likely half of a number.
    counts = [row.cells[0] for row in body] == [str(n + 1) for n in range(len(body))]
    if counts and widths == {header.width + 1} and separator != ",":
        return Row(header.line, ["", *cells])
    if len(body) > 1 and min(widths) == max(widths) > header.width:
        raise SpecError(
            f"{source}, line {header.line}: this header names {header.width} columns, but the rows "
            f"below have {max(widths)}; name each one, put quotation marks round any cell that "
            "holds the separator or, if the line is a title, put a header below it"
        )
    return header
