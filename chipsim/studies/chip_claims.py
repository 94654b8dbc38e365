"""What Alspector, Jayakumar and Luna report of the learning chip."""

from collections.abc import Iterable

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.studies import checks
from chipsim.studies.checks import Check, above, below, between
from chipsim.studies.chip_experiments import (
    ANNEALS_US,
    FOUR_IN_SOFTWARE,
    FOUR_ON_CHIP,
    PARITY,
    RULES,
    SCALING,
    SHORTENED,
    SIX,
    SMALLEST,
    THREE_ANNEALS,
    WHOLE_CHIP,
)
from chipsim.studies.claim import Claim, Verdict
from chipsim.studies.experiment import Runs
from chipsim.studies.statistics import Estimate, geometric_mean, mean

SATURATION_PERCENT = {"mean-field": 90, "boltzmann": 70}  # published, for 6-6-6
LEARNED_PERCENT = 50  # of replication's patterns; chance is 25% at most
_RESOLUTION_POINTS = 10  # to which the open question must be answered


def _four_of_five(runs: Runs) -> Verdict:
    return Verdict([checks.share_agrees("runs at 100%", runs["percent_correct"] == 100, 4, 5)])


def _curves_alike(chip: Runs, software: Runs) -> Verdict:
    gaps = chip.curves("percent_correct")[1] - software.curves("percent_correct")[1]
    # One failed run moves the paper's five by up to 20 points, so it could not have seen less.
    return Verdict([between("chip less software", mean(gaps.mean(axis=1)), -20, 20, " points")])


def _saturates(rule: str, percent: float) -> Claim:
    return Claim(
        name=f"6-6-6-{rule}",
        published=f"saturates at {percent}% correct, over 10 runs",
        experiments=[SIX[rule]],
        judge=lambda runs: Verdict(
            [checks.mean_agrees("correct", runs["percent_correct"], percent, paper_runs=10)]
        ),
        fitted=True,
    )


def _under_one_bit(*by_rule: Runs) -> Verdict:
    return Verdict(
        [below(runs.experiment.rule, mean(runs["hamming_error"]), 1, " bit") for runs in by_rule]
    )


def _lead(runs: Runs, other: Runs) -> Estimate:
    return mean(runs["percent_correct"] - other["percent_correct"])


def _boltzmann_poorer(mean_field: Runs, boltzmann: Runs) -> Verdict:
    return Verdict([above("mean-field leads", _lead(mean_field, boltzmann), 0, " points")])


def chance_percent(runs: Runs) -> float:
    return 100 * 0.5 ** runs.experiment.layers[-1]


def _learns_parity(*by_rule: Runs) -> Verdict:
    return Verdict(
        [
            above(runs.experiment.rule, mean(runs["percent_correct"]), chance_percent(runs))
            for runs in by_rule
        ]
    )


def patterns_to_saturate(runs: Runs) -> Array:
    """Return when each run first came nine tenths of the way from chance to its last quarter.

    The paper judged this by eye. The curve is averaged over the last quarter of the patterns so
    far, and over 32 at least, so that one lucky bin does not count.
    """
    patterns, percent = runs.curves("percent_correct")
    edges = np.concatenate([[0], patterns])
    totals = np.cumsum(np.pad(percent * np.diff(edges), ((0, 0), (1, 0))), axis=1)
    ends = np.flatnonzero(edges >= 32)
    starts = np.searchsorted(edges, np.minimum(0.75 * edges, edges - 32)[ends], side="right") - 1
    smoothed = (totals[:, ends] - totals[:, starts]) / (edges[ends] - edges[starts])
    chance, last = chance_percent(runs), smoothed[:, -1:]
    reached = smoothed >= np.minimum(chance + 0.9 * (last - chance), last)
    return np.asarray(edges[ends][reached.argmax(axis=1)])


def _growth(all_runs: tuple[Runs, ...], rule: str) -> Estimate:
    """Return the factor by which one more input multiplies the patterns needed."""
    sizes = [runs for runs in all_runs if runs.experiment.rule == rule]
    bits = [runs.experiment.layers[0] for runs in sizes]
    slopes = np.polyfit(bits, np.log([patterns_to_saturate(runs) for runs in sizes]), 1)[0]
    return geometric_mean(np.exp(slopes))


def _parity_scaling(*runs: Runs) -> Verdict:
    # The table of patterns doubles with each input. Proportion to the inputs would give 1.25.
    return Verdict([between(rule, _growth(runs, rule), 1.4, 2.8, "x an input") for rule in RULES])


def _replication_scaling(*runs: Runs) -> Verdict:
    return Verdict([above(rule, _growth(runs, rule), 1.25, "x an input") for rule in RULES])


def _patterns_a_second(runs: Runs, accounts: str = "") -> float:
    """Return the pace of the eight steps, and of one more account if it is named."""
    (seconds,), (patterns,) = runs["hardware_seconds_by_step"], runs["patterns"]
    return float(patterns / sum(seconds.get(name, 0) for name in [*"12345678", accounts]))


def _about(label: str, measured: float, published: float, unit: str) -> Check:
    """A timing is the same in every run. "About" is taken as within a fifth."""
    exact = Estimate(measured, measured, measured)
    return between(label, exact, 0.8 * published, 1.2 * published, unit)


def _pattern_rate(*sizes: Runs) -> Verdict:
    return Verdict(
        [
            _about(
                f"{sum(runs.experiment.layers) + 1} neurons", _patterns_a_second(runs), 1e5, "/s"
            )
            for runs in sizes
        ],
        f"with the bus: {_patterns_a_second(sizes[-1], 'bus'):,.0f}/s",
    )


def _connection_rate(runs: Runs) -> Verdict:
    connections = 2 * int(runs["synapses"][0])
    millions = connections * _patterns_a_second(runs) / 1e6
    return Verdict([_about(f"{connections} connections", millions, 100, " million/s")])


def by_size(all_runs: Iterable[Runs]) -> dict[str, list[Runs]]:
    """Group runs under their network's name, such as 4-4-4."""
    groups: dict[str, list[Runs]] = {}
    for runs in all_runs:
        groups.setdefault("-".join(map(str, runs.experiment.layers)), []).append(runs)
    return groups


def _shortest_anneal(*all_runs: Runs) -> Verdict:
    found, shortest = [], []
    for name, ladder in by_size(all_runs).items():
        scores = [mean(runs["percent_correct"]) for runs in ladder]
        learning = [
            f"{anneal_us} us"
            for anneal_us, score in zip(ANNEALS_US, scores, strict=True)
            if score.value > LEARNED_PERCENT
        ]
        shortest.append(f"{name} {learning[0] if learning else 'none'}")
        found.append(above(f"{name} at {ANNEALS_US[-1]} us", scores[-1], LEARNED_PERCENT))
    return Verdict(found, f"shortest that learns: {', '.join(shortest)}")


def _together(mean_field: Runs, boltzmann: Runs, both: Runs) -> Verdict:
    leads = {runs.experiment.rule: _lead(both, runs) for runs in (mean_field, boltzmann)}
    if all(lead.low > 0 for lead in leads.values()):
        answer = "yes, better than either"
    elif better := [rule for rule, lead in leads.items() if lead.high < 0]:
        answer = f"no, worse than {' and '.join(better)}"
    else:
        level = [rule for rule, lead in leads.items() if lead.low <= 0]
        answer = f"no clear lead over {' or '.join(level)}"
    requirement = f"each lead known to +- {_RESOLUTION_POINTS} points"
    return Verdict(
        [
            Check(
                f"lead over {rule}",
                lead,
                " points",
                requirement,
                lead.high - lead.value < _RESOLUTION_POINTS,
            )
            for rule, lead in leads.items()
        ],
        answer,
    )


CLAIMS = [
    *(
        Claim(
            name=f"4-4-4-{where}",
            published="4 runs of 5 reach 100% correct",
            experiments=[experiment],
            judge=_four_of_five,
            fitted=True,
        )
        for where, experiment in (("chip", FOUR_ON_CHIP), ("software", FOUR_IN_SOFTWARE))
    ),
    Claim(
        name="4-4-4-alike",
        published="the learning curves on the chip and in software look quite similar",
        experiments=[FOUR_ON_CHIP, FOUR_IN_SOFTWARE],
        judge=_curves_alike,
        our_test=True,
    ),
    *(_saturates(rule, percent) for rule, percent in SATURATION_PERCENT.items()),
    Claim(
        name="6-6-6-order",
        published="Boltzmann learning is somewhat poorer",
        experiments=list(SIX.values()),
        judge=_boltzmann_poorer,
        our_test=True,
        fitted=True,
    ),
    Claim(
        name="6-6-6-hamming",
        published="less than 1 wrong bit of 6, under both rules",
        experiments=list(SIX.values()),
        judge=_under_one_bit,
    ),
    Claim(
        name="6-12-1-parity",
        published="both rules learn it on the chip",
        experiments=list(PARITY.values()),
        judge=_learns_parity,
        our_test=True,
    ),
    Claim(
        name="scaling-parity",
        published="patterns to learn grow roughly exponentially with the inputs, up to 8",
        experiments=SCALING["parity"],
        judge=_parity_scaling,
        our_test=True,
    ),
    Claim(
        name="scaling-replication",
        published="patterns to learn are plotted likewise; the text gives no law",
        experiments=SCALING["replication"],
        judge=_replication_scaling,
        our_test=True,
    ),
    Claim(
        name="speed-patterns",
        published="about 100,000 patterns a second with a 10 us anneal, whatever the size",
        experiments=[SMALLEST, WHOLE_CHIP],
        judge=_pattern_rate,
        by_construction=True,
    ),
    Claim(
        name="speed-connections",
        published="roughly 100 million connections a second",
        experiments=[WHOLE_CHIP],
        judge=_connection_rate,
        by_construction=True,
    ),
    Claim(
        name="shortest-anneal",
        published="the anneal could be cut to 10 us or so, roughly whatever the size",
        experiments=SHORTENED,
        judge=_shortest_anneal,
        our_test=True,
    ),
    *(
        Claim(
            name=f"noise-gain-{network}",
            published="noise and gain together are expected to be best; not tried",
            experiments=experiments,
            judge=_together,
            our_test=True,
            open_question=True,
        )
        for network, experiments in THREE_ANNEALS.items()
    ),
]
