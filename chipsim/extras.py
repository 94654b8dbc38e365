"""Libraries that only some features need."""

from collections.abc import Iterator
from contextlib import contextmanager

from chipsim.errors import ChipsimError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Go round an extra's imports: `with needing_extra("fst", "writing FST"): import pylibfst`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ChipsimError(
            f"{feature} needs {error.name}, which is not installed; "
            f'in chipsim\'s source folder, run: pip install ".[{extra}]"'
        ) from error
