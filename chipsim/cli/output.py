"""What the commands' reports share."""

import errno
import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from chipsim.errors import ChipsimError

CHECK_FAILED, BAD_INPUT, RUN_FAILED = 1, 2, 3  # exit statuses
_FAILED_WRITES = (errno.EBADF, errno.EDQUOT, errno.EFBIG, errno.ENOSPC)


@contextmanager
def standard_streams() -> Iterator[None]:
    """Turn a standard output that is closed or full into one message."""
    sys.stderr = sys.stderr or io.StringIO()  # if it is closed, `print` would use standard output
    if sys.stdout is None:
        raise ChipsimError("standard output is closed; send it to a file or to the null device")
    if isinstance(sys.stdout, io.TextIOWrapper):
        # By lines, so that a write fails here and not while Python exits.
        sys.stdout.reconfigure(line_buffering=True, errors="backslashreplace")
    try:
        yield
    except OSError as error:
        if error.filename or error.errno not in _FAILED_WRITES:  # files word their own errors
            raise
        with suppress(OSError):
            sys.stdout.close()
        raise ChipsimError(
            f"cannot write to standard output: {error.strerror}; fix that or send it elsewhere"
        ) from error


def labelled(heading: str, rows: Iterable[tuple[str, object]]) -> str:
    return "\n".join([heading, *(f"  {label:<20}{text}" for label, text in rows)])


def aligned(rows: Sequence[Sequence[str]], indent: str = "") -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [indent + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
