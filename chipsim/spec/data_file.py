"""Opening a user's table or graph, with one message for each way that it can fail."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from chipsim.errors import SpecError


@contextmanager
def open_data(
    source: str, kind: str, most_bytes: int, *, if_too_large: str, save_as: str
) -> Iterator[TextIO]:
    """Open UTF-8 text, with its line endings as they are. Errors in reading it are caught too."""
    path = Path(source)
    try:
        size = path.stat().st_size
        if not path.is_file():
            raise SpecError(f"{source} is not a regular file; name a {kind} file")
        if size > most_bytes:
            raise SpecError(
                f"{source} has {size:,} bytes, but the limit is {most_bytes:,}; {if_too_large}"
            )
        with path.open(encoding="utf-8-sig", newline="") as file:
            yield file
    except OSError as error:
        raise SpecError(f"cannot read {source}: {error.strerror}") from error
    except UnicodeError as error:
        raise SpecError(f"{source} is not UTF-8 text; save it as {save_as}") from error
