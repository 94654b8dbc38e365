"""Libraries that only some features need."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from chipsim.errors import ChipsimError

# As in pyproject.toml. Messages name these and never `chipsim[extra]`, which pip would look for on
# PyPI, where that name is not this project's.
_LIBRARIES = {
    "dask": "dask[distributed]>=2025.1",
    "dimod": "dimod>=0.12.18",
    "fst": "pylibfst>=0.2.1",
    "serve": "bokeh>=3.9",
}


@contextmanager
def needing_extra(extra: str, feature: str) -> Iterator[None]:
    """Go round an extra's imports: `with needing_extra("fst", "writing FST"): import pylibfst`."""
    try:
        yield
    except ModuleNotFoundError as error:
        python = subprocess.list2cmdline([sys.executable])
        raise ChipsimError(
            f"{feature} needs {error.name}, of the extra {extra!r}; "
            f'install it with: {python} -m pip install "{_LIBRARIES[extra]}"'
        ) from error
