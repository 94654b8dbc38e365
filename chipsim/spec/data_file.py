"""Opening a user's text file, with one message for each way that it can fail."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from chipsim.errors import SpecError

MAX_LINE_CHARACTERS = 1_000_000

_PIECE_CHARACTERS = 250_000


@contextmanager
def open_data(
    source: str | os.PathLike[str], most_bytes: int, *, if_too_large: str, save_as: str = "UTF-8"
) -> Iterator[TextIO]:
    """Open UTF-8 text. Errors in reading it are caught too."""
    path = Path(source)
    if "\0" in str(path):
        raise SpecError(f"{str(path)!r} holds a null character, which no file's name can")
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise SpecError(f"{source} is not a regular file; name one, not a folder or a pipe")
        if size > most_bytes:
            raise SpecError(
                f"{source} has {size:,} bytes, but the limit is {most_bytes:,}; {if_too_large}"
            )
        with path.open(encoding="utf-8-sig") as file:
            yield file
    except OSError as error:
        raise SpecError(f"cannot read {source}: {error.strerror}") from error
    except UnicodeError as error:
        raise SpecError(f"{source} is not UTF-8 text; save it as {save_as}") from error


def pieces(source: str, file: TextIO) -> Iterator[str]:
    """Yield a file from its start, in pieces that end with a line."""
    file.seek(0)
    while piece := file.read(_PIECE_CHARACTERS):
        piece += file.readline(MAX_LINE_CHARACTERS + 1)
        whole = piece.removesuffix("\n")
        if len(whole) - whole.rfind("\n") - 1 > MAX_LINE_CHARACTERS:
            raise SpecError(
                f"{source} has a line longer than the limit of {MAX_LINE_CHARACTERS:,} characters; "
                "give each row a line of its own"
            )
        yield piece


def lines_of(piece: str) -> list[str]:
    """Split at line feeds alone; str.splitlines would also split at a form feed in a cell."""
    return io.StringIO(piece).readlines()
