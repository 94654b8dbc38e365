"""A study's runs as a CSV file."""

import csv
import os
from collections.abc import Mapping, Sequence
from typing import Any

from chipsim.files import replacing

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _cell(value: Any) -> Any:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe comes first."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def save_runs(rows: Sequence[Mapping[str, Any]], path: str | os.PathLike[str]) -> None:
    columns = list(dict.fromkeys(key for row in rows for key in row))
    with (
        replacing(os.fspath(path)) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as file,
    ):
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows([_cell(row.get(column)) for column in columns] for row in rows)
