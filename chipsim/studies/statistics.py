"""Estimates from runs, with their intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

CONFIDENCE = 0.95


class Estimate(NamedTuple):
    """A value, and an interval that holds the true one. What the runs cannot tell is NaN."""

    value: float
    low: float
    high: float


def mean(samples: ArrayLike, confidence: float = CONFIDENCE) -> Estimate:
    """Return the mean, with Student's interval."""
    values = np.asarray(samples, float)
    if values.size < 2:
        return Estimate(math.nan, math.nan, math.nan)
    centre, error = values.mean(), values.std(ddof=1) / math.sqrt(values.size)
    reach = special.stdtrit(values.size - 1, (1 + confidence) / 2) * error
    return Estimate(float(centre), float(centre - reach), float(centre + reach))


def geometric_mean(samples: ArrayLike) -> Estimate:
    return Estimate(*map(math.exp, mean(np.log(samples))))


def share(successes: int, trials: int, confidence: float = CONFIDENCE) -> Estimate:
    """Return a percentage, with Clopper and Pearson's exact interval."""
    tail, failures = (1 - confidence) / 2, trials - successes
    low = special.betaincinv(successes, failures + 1, tail) if successes else 0
    high = special.betaincinv(successes + 1, failures, 1 - tail) if failures else 1
    return Estimate(100 * successes / trials, 100 * float(low), 100 * float(high))


def wilson(successes: int, trials: int) -> Estimate:
    """Return a share from 0 to 1, with Wilson's score interval."""
    z_squared, failures = float(special.ndtri((1 + CONFIDENCE) / 2)) ** 2, trials - successes
    centre = successes + z_squared / 2
    reach = math.sqrt(z_squared * (successes * failures / trials + z_squared / 4))
    low = (centre - reach) / (trials + z_squared) if successes else 0.0
    high = (centre + reach) / (trials + z_squared) if failures else 1.0
    return Estimate(successes / trials, low, high)
