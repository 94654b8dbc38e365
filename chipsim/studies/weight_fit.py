"""Fitting real couplings to the chips' whole-number weights."""

from typing import NamedTuple

import numpy as np

from chipsim.kernels.compiler import Array

_WHOLE = 1e-9  # steps by which a scaled decimal may miss a whole number


class WeightFit(NamedTuple):
    steps: Array  # the scaled matrix, whole only where the fit is exact
    scale: float  # steps for a coupling of 1
    fitted_already: bool  # the couplings were whole numbers within range
    rounded: int  # pairs that are no whole number of steps
    lost: int  # pairs whose nearest weight is 0


def _misses(steps: Array) -> Array:
    return np.asarray(np.abs(steps - np.rint(steps)) > _WHOLE * np.abs(steps))


def fit_weights(couplings: Array, max_weight: int) -> WeightFit:
    """Scale to the largest exact weights, which offsets disturb least; else fill the range."""
    sizes, counts = np.unique(np.abs(couplings[couplings != 0]), return_counts=True)
    largest = float(sizes.max(initial=0)) or 1.0
    shares = sizes / largest
    top = next((n for n in range(max_weight, 0, -1) if not _misses(shares * n).any()), max_weight)
    rounded = int(counts[_misses(shares * top)].sum()) // 2
    steps = couplings / largest * top
    return WeightFit(
        steps=steps if rounded else np.rint(steps),
        scale=top / largest,
        fitted_already=largest <= max_weight and not _misses(sizes).any(),
        rounded=rounded,
        lost=int(counts[np.rint(shares * top) == 0].sum()) // 2,
    )
