"""The ways in which an estimate can bear a claim out.

A published number is one small sample, and stays the same whatever our seed. So a model is correct
if its true value is within that sample's 95% interval, and is rejected only if our own interval, at
1 - FALSE_ALARM, misses that one.

A statement without a number has to be shown: our whole 95% interval must lie on its side of a
bound.
"""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.studies import statistics
from chipsim.studies.statistics import CONFIDENCE, Estimate

# Five numbers are compared, which spends at most half of the table's one false alarm in a hundred.
# benchmarks/reproduce_margins.py measures the whole, with what the bounds spend.
FALSE_ALARM = 0.001


class Check(NamedTuple):
    label: str
    estimate: Estimate
    unit: str
    requirement: str
    holds: bool

    @property
    def measured(self) -> str:
        value, low, high = self.estimate
        if math.isnan(value):
            return f"{self.label}: too few runs got that far"
        spread = f" ({_show(low)} to {_show(high)})" if low < high else ""
        return f"{self.label}: {_show(value)}{self.unit}{spread}"


def _show(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def share_of(passed: Array) -> Estimate:
    return statistics.share(int(passed.sum()), passed.size)


def above(label: str, estimate: Estimate, bound: float, unit: str = "%") -> Check:
    return Check(label, estimate, unit, f"above {_show(bound)}{unit}", estimate.low > bound)


def below(label: str, estimate: Estimate, bound: float, unit: str = "%") -> Check:
    return Check(label, estimate, unit, f"below {_show(bound)}{unit}", estimate.high < bound)


def between(label: str, estimate: Estimate, low: float, high: float, unit: str = "%") -> Check:
    holds = low < estimate.low and estimate.high < high
    return Check(label, estimate, unit, f"within {_show(low)} to {_show(high)}{unit}", holds)


def _tolerance(samples: Array, paper_runs: int) -> float:
    """Return the paper's error and ours, added. The paper gives no spread, so both use ours."""
    if samples.size < 2:
        return math.nan
    ours = statistics.mean(samples, 1 - FALSE_ALARM)
    papers_error = float(samples.std(ddof=1)) / math.sqrt(paper_runs)
    return NormalDist().inv_cdf((1 + CONFIDENCE) / 2) * papers_error + ours.high - ours.value


def mean_agrees(label: str, samples: Array, published: float, paper_runs: int) -> Check:
    """Compare with a published mean percentage."""
    estimate, tolerance = statistics.mean(samples), _tolerance(samples, paper_runs)
    requirement = (
        f"mean {published:g} +- {tolerance:.1f}%, for {paper_runs} runs against {samples.size}"
    )
    return Check(label, estimate, "%", requirement, abs(estimate.value - published) <= tolerance)


def count_agrees(label: str, counts: Array, published: float) -> Check:
    """Compare with the count from one published run. Counts are skewed, so take logarithms."""
    estimate, factor = statistics.geometric_mean(counts), math.exp(_tolerance(np.log(counts), 1))
    low, high = published / factor, published * factor
    requirement = f"geometric mean {_show(low)} to {_show(high)}, for 1 run against {counts.size}"
    return Check(label, estimate, "", requirement, low <= estimate.value <= high)


def share_agrees(label: str, passed: Array, successes: int, paper_runs: int) -> Check:
    """Compare with a published count of successful runs."""
    papers, runs = statistics.share(successes, paper_runs), passed.size
    ours = (statistics.share(count, runs, 1 - FALSE_ALARM) for count in range(runs + 1))
    accepted = [each.value for each in ours if each.high >= papers.low and each.low <= papers.high]
    estimate, low, high = share_of(passed), accepted[0], accepted[-1]
    requirement = f"share {_show(low)} to {_show(high)}%, for {paper_runs} runs against {runs}"
    return Check(label, estimate, "%", requirement, low <= estimate.value <= high)
