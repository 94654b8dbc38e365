"""How kernels are compiled, and where the compiled code is kept."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import numpy.typing as npt
import platformdirs
from numba.core import config

Function = TypeVar("Function", bound=Callable[..., Any])
Array: TypeAlias = npt.NDArray[Any]
Record: TypeAlias = Any  # one element of a record array; numba gives its fields as attributes
unsigned: Any = np.uint64  # an index of this type is not checked for counting from the end

# Kernels never allocate, so they do without numba's reference counting, which would otherwise cost
# two atomic operations for each array at each call. `fastmath` stays off: results must not depend
# on how a run is cut up or on the processor.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def _cache_folder() -> str:
    # numba checks only a function's own file for changes, and misses those in code that it calls.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    root = config.CACHE_DIR or platformdirs.user_cache_dir("chipsim")
    return str(Path(root, hashlib.sha256(sources).hexdigest()[:16]))


_CACHE_FOLDER = _cache_folder()


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    # numba reads its cache setting while decorating; restore it for the user's own functions.
    users_folder, config.CACHE_DIR = config.CACHE_DIR, _CACHE_FOLDER
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS)(function))
    finally:
        config.CACHE_DIR = users_folder


def inner(function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )
