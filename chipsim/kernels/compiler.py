"""How kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
import numpy.typing as npt

from chipsim.kernels.cache import KernelCache

Function = TypeVar("Function", bound=Callable[..., Any])
Array: TypeAlias = npt.NDArray[Any]
Record: TypeAlias = Any  # one element of a record array; numba gives its fields as attributes
unsigned: Any = np.uint64  # an index of this type is not checked for counting from the end

# Kernels never allocate, so they do without numba's reference counting, which would otherwise cost
# two atomic operations for each array at each call. `fastmath` stays off: results must not depend
# on how a run is cut up or on the processor.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls, and keep the result on disk."""
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    dispatcher._cache = KernelCache(f"{function.__module__}.{function.__name__}")
    return cast(Function, dispatcher)


def inner(function: Function) -> Function:
    """Compile a function that only kernels call, into each of its callers."""
    return cast(
        Function, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function)
    )
