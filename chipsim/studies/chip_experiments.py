"""The runs behind Alspector, Jayakumar and Luna's claims for the learning chip."""

from dataclasses import replace

from chipsim.studies.experiment import Experiment

RULES = ("mean-field", "boltzmann")
_PAPERS_ANNEAL, _SHORT_ANNEAL = "100us", "10us"


def _problem(kind: str, bits: int, rule: str, anneal: str, patterns: int, runs: int) -> Experiment:
    return Experiment(
        task=f"{kind}:{bits}",
        board="published-chip",
        rule=rule,
        layers=(bits, 2 * bits, 1) if kind == "parity" else (bits, bits, bits),
        settings={"anneal.duration": anneal},
        patterns=patterns,
        runs=runs,
    )


FOUR_ON_CHIP = _problem("replication", 4, "mean-field", _PAPERS_ANNEAL, 1000, 100)
FOUR_IN_SOFTWARE = replace(
    FOUR_ON_CHIP, board="software", settings={"rule.decay_period": "off", "rule.initial_weight": 2}
)
SIX = {rule: _problem("replication", 6, rule, _PAPERS_ANNEAL, 2000, 100) for rule in RULES}
PARITY = {rule: _problem("parity", 6, rule, _PAPERS_ANNEAL, 6000, 12) for rule in RULES}

# Every size gets the same patterns: a budget that grew with size would be measured as growth.
SCALING = {
    kind: [
        _problem(kind, bits, rule, _SHORT_ANNEAL, patterns, runs)
        for rule, runs in zip(RULES, runs_by_rule, strict=True)
        for bits in (2, 4, 6, 8)
    ]
    for kind, patterns, runs_by_rule in (
        ("parity", 12_000, (20, 100)),  # Boltzmann's growth lies near its bound
        ("replication", 4000, (20, 20)),
    )
}

ANNEALS_US = (1, 2, 3, 5, 10)
SHORTENED = [
    _problem("replication", bits, "mean-field", f"{anneal_us}us", 3000, 30)
    for bits in (4, 6, 8)
    for anneal_us in ANNEALS_US
]

SMALLEST = _problem("replication", 2, "mean-field", _SHORT_ANNEAL, 4096, 1)
WHOLE_CHIP = replace(SMALLEST, task="replication:10", layers=(10, 11, 10), connect="full")


def _three_anneals(kind: str, bits: int, patterns: int, runs: int) -> list[Experiment]:
    """The default chip, so that no rule is held back by a fit to the paper."""
    return [
        replace(_problem(kind, bits, rule, _SHORT_ANNEAL, patterns, runs), board="learning-chip")
        for rule in (*RULES, "noise-gain")
    ]


THREE_ANNEALS = {
    "6-6-6": _three_anneals("replication", 6, 2000, 80),
    "8-8-8": _three_anneals("replication", 8, 4000, 80),
    "6-12-1": _three_anneals("parity", 6, 6000, 60),
}
