"""The ways in which people and programs save a file."""

import contextlib
import json
import tempfile
from pathlib import Path
from typing import NamedTuple

from hypothesis import strategies as st

TITLES = ["", "Bench log", "Log, bench 3; June", "Run 2 of 12", "sep=;"]
CASES = st.sampled_from([str, str.upper, str.title, str.lower])


@contextlib.contextmanager
def saved(content, name="file"):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        yield path


def _is_text(cell):
    return isinstance(cell, str)


class Form(NamedTuple):
    separator: str
    decimal_comma: bool
    start: str
    newline: str
    padding: str
    quote: str
    title: str
    blank_rows: bool
    trailing_cells: int

    def number(self, value):
        """Write a number with four decimals, which cannot be mistaken for thousands."""
        text = f"{value:.4f}" if value % 1 else str(int(value))
        commas = self.decimal_comma and (self.quote or self.separator not in ", ")
        return text.replace(".", ",") if commas else text

    def text(self, rows):
        title = self.title
        # Split into cells, with no header below, a title would be ambiguous.
        if self.separator in title and not self.quote and not all(map(_is_text, rows[0])):
            title = f'"{title}"'
        lines = [[title], []] if title else []
        for row in rows:
            lines += [row, []] if self.blank_rows else [row]
        width = len(rows[-1]) + self.trailing_cells
        return self.start + "".join(self._line(cells, width) + self.newline for cells in lines)

    def _line(self, cells, width):
        texts = [cell if _is_text(cell) else self.number(cell) for cell in cells]
        texts = [f"{self.padding}{self.quote}{text}{self.quote}{self.padding}" for text in texts]
        return self.separator.join(texts + [""] * (width - len(texts)))


FORMS = st.builds(
    Form,
    separator=st.sampled_from(",;\t| "),
    decimal_comma=st.booleans(),
    start=st.sampled_from(["", "\ufeff"]),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    padding=st.sampled_from(["", " ", "   "]),
    quote=st.sampled_from(["", '"']),
    title=st.sampled_from(TITLES),
    blank_rows=st.booleans(),
    trailing_cells=st.integers(0, 2),
)
NUMBERS = st.integers(-20_000, 20_000).map(lambda sixteenths: sixteenths / 16)  # exact in 4 places


def joined(*words):
    return st.lists(st.sampled_from(words), max_size=8).map("".join)


def toml(value):
    if isinstance(value, dict):
        pairs = (f"{toml(key)} = {toml(item)}" for key, item in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
