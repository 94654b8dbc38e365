"""A table whose cells are still unread: what files and arrays have in common."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chipsim.errors import SpecError
from chipsim.spec.notation import DecimalMark

MAX_COLUMNS = 10_000
MAX_CELLS = 50_000_000

Lines = Sequence[int] | NDArray[np.intp]
Cells = Sequence[str] | NDArray[np.float64]


class Block(NamedTuple):
    """Consecutive rows, so that a large file is never held as text."""

    lines: Lines
    columns: Sequence[Cells]


@dataclass(frozen=True)
class Table:
    """Column names, and rows that can be gone through once."""

    source: str
    names: tuple[str, ...]
    blocks: Iterable[Block]
    has_header: bool = False
    input_count: int | None = None  # Arrays fix it; in a file the user picks the targets.
    mark: DecimalMark = field(default_factory=DecimalMark)
    first_column_number: int = 1
    notes: tuple[str, ...] = ()

    def bad_cell(self, line: int, column: int, value: str | float, problem: str) -> SpecError:
        """Return the error for one cell, placed as its author would look for it."""
        if self.input_count is None:
            name = f" ({quote(self.names[column])})" if self.has_header else ""
            place = f"{self.source}, line {line}, column {column + self.first_column_number}{name}"
        elif column < self.input_count:
            place = f"inputs[{line}, {column}]"
        else:
            place = f"targets[{line}, {column - self.input_count}]"
        return SpecError(f"{place}: {quote(value) if value != '' else 'the cell'} {problem}")


def spell(value: str | float) -> str:
    """Return a cell as text, with whole numbers free of a decimal point."""
    return value if isinstance(value, str) else repr(float(value) + 0.0).removesuffix(".0")


def quote(value: str | float) -> str:
    """Return a cell as a message shows it: escaped, and cut if it is long."""
    text = spell(value)
    return repr(text if len(text) <= 40 else text[:40] + "...")


def folded(name: str) -> str:
    """Return what is left of a name when letter case and the coding of accents are set aside."""
    return unicodedata.normalize("NFKC", name).casefold()


def check_width(source: str, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise SpecError(
            f"{source} has {columns:,} columns, but the limit is {MAX_COLUMNS:,}; "
            "give each row a line, and each value a column"
        )


def check_size(source: str, rows: int, columns: int) -> None:
    """Refuse a table that would not fit comfortably in memory."""
    if rows * columns > MAX_CELLS:
        raise SpecError(
            f"{source} reaches {rows:,} rows of {columns:,} inputs and outputs, but the limit is "
            f"{MAX_CELLS:,} values; use a sample of the rows"
        )


def array_table(source: str, inputs: ArrayLike, targets: ArrayLike) -> Table:
    """Return a pair of arrays as a table."""
    left, right = _matrix("inputs", inputs), _matrix("targets", targets)
    if len(left) != len(right):
        raise SpecError(
            f"inputs has {len(left):,} rows but targets has {len(right):,}; "
            "give one row of each for every pattern"
        )
    check_width(source, left.shape[1] + right.shape[1])
    check_size(source, len(left), left.shape[1] + right.shape[1])
    columns = [_cells(column) for matrix in (left, right) for column in matrix.T]
    names = _names(inputs, "x", left.shape[1]) + _names(targets, "y", right.shape[1])
    if len(set(map(folded, names))) < len(names):
        names = numbered("x", left.shape[1]) + numbered("y", right.shape[1])
    return Table(
        source,
        names=names,
        blocks=[Block(range(len(left)), columns)],
        input_count=left.shape[1],
    )


def numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Return names for columns that have none."""
    return tuple(f"{prefix}{number}" for number in range(1, count + 1))


def _names(values: ArrayLike, prefix: str, count: int) -> tuple[str, ...]:
    """Return a data frame's own names, if it has them."""
    names = tuple(getattr(values, "columns", ()))
    is_named = len(names) == count and all(isinstance(name, str) for name in names)
    return names if is_named else numbered(prefix, count)


def _matrix(role: str, values: ArrayLike) -> NDArray[Any]:
    try:
        matrix = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise SpecError(
            f"{role} is not a rectangular array; give every row the same length"
        ) from error
    if matrix.ndim not in (1, 2) or matrix.size == 0:
        raise SpecError(
            f"{role} has shape {matrix.shape}; give rows x columns, or one value a row, "
            "with at least one of each"
        )
    if np.ma.is_masked(values):
        raise SpecError(f"{role} has masked values; fill them in or remove their rows")
    return matrix.reshape(len(matrix), -1)


def _cells(column: NDArray[Any]) -> Cells:
    # A data frame of mixed types arrives as objects.
    if column.dtype.kind in "biuf" or {*map(type, column)} <= {float, bool}:
        return column.astype(np.float64, copy=False)
    return ["" if cell is None else str(cell) for cell in column.tolist()]
