"""Libraries that only some features need."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from chipsim.errors import ChipsimError


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Go round an extra's imports: `with needing_extra("fst", "writing FST"): import pylibfst`."""
    try:
        yield
    except ModuleNotFoundError as error:
        # Never `chipsim[extra]`: on PyPI that name is not this project's.
        libraries = " ".join(f'"{library}"' for library in _libraries(extra) or [str(error.name)])
        raise ChipsimError(
            f"{feature} needs {error.name}, of the extra {extra!r}; install it with: "
            f"{subprocess.list2cmdline([sys.executable])} -m pip install {libraries}"
        ) from error


def _libraries(extra: str) -> list[str]:
    from importlib import metadata

    with suppress(metadata.PackageNotFoundError):  # a clone can be run without being installed
        marked = (line.partition(";") for line in metadata.requires("chipsim") or ())
        return [library.strip() for library, _, marker in marked if f'"{extra}"' in marker]
    return []
