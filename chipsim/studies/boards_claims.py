"""What Jabri and Flower report of weight perturbation, in software and on the XOR boards."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from chipsim.studies import beats, checks
from chipsim.studies.checks import above, below, between, share_of
from chipsim.studies.claim import Claim, Verdict
from chipsim.studies.experiment import Experiment, Runs
from chipsim.studies.statistics import Estimate, geometric_mean, mean

XOR_ROWS = 4  # an iteration is taken as one pass through them
TARGET_ERROR_V2 = 8.0
_SAME_WEIGHTS_PERCENT = 0.1  # of the largest weight; one line serves both tables
_MOST_PERCENT = 50


def _with_perturbation(exact: Experiment, perturbation: float) -> list[Experiment]:
    """Return an experiment, and its twin that perturbs weights from the same start."""
    nudges = {"rule.perturbation": perturbation, "rule.difference": "forward"}
    return [
        exact,
        replace(exact, rule="weight-perturbation", settings={**exact.settings, **nudges}),
    ]


def _xor(rule: str, connect: str, runs: int, table: Mapping[str, object]) -> Experiment:
    published = {"rule.learning_rate": 0.3, "rule.sensitivity": 0.3, "rule.mode": "online"}
    fitted = {"rule.neuron": "logistic", "rule.momentum": 0.9, "rule.target_level": 1}
    stopping = {"rule.check_period": XOR_ROWS, "rule.budget": 500 * XOR_ROWS}
    return Experiment(
        task="xor",
        board="software",
        rule=rule,
        layers=(2, 2, 1),
        connect=connect,
        runs=runs,
        settings={**published, **table, **fitted, **stopping, "rule.rate_fall": "off"},
    )


TABLE_1 = _with_perturbation(_xor("backprop", "layered", 100, {"rule.initial_weight": 0.3}), 1e-5)
_TABLE_2_VALUES = {
    "rule.initial_weight": 0.7,
    "rule.target_error": 0.1,
    "software.neuron_relaxation": 0.01,
    "software.stability": 1e-6,
}
# The paper's wiring is in a figure that its text lacks. Of the 2-2-1 networks, `full` converges
# best.
TABLE_2 = _with_perturbation(_xor("recurrent-backprop", "full", 20, _TABLE_2_VALUES), 0.001)

NOISY_BOARDS = Experiment(
    task="xor",
    board="xor-boards",
    rule="weight-perturbation",
    layers=(2, 2, 1),
    runs=100,
    settings={
        "rule.target_error": TARGET_ERROR_V2,
        "rule.learning_rate": 0.015,
        "rule.perturbation": "0.2V",
        "rule.difference": "forward",
        "rule.initial_weight": "1V",
        "rule.budget": 2000 * XOR_ROWS,
    },
)


def _iterations(exact: Runs, perturbed: Runs) -> Verdict:
    counts = perturbed["patterns"][perturbed["converged"]] / XOR_ROWS
    together = perturbed["converged"] & (exact["patterns"] == perturbed["patterns"])
    return Verdict(
        [
            checks.count_agrees("iterations", counts, published=145),
            above("both converge at once", share_of(together), _MOST_PERCENT),
        ]
    )


def _apart(exact: Runs, perturbed: Runs) -> Estimate:
    """Return the largest gap between converged twins' weights, in % of their largest weight."""
    both = exact["converged"] & perturbed["converged"]
    ours, theirs = exact["weights"][both], perturbed["weights"][both]
    gaps = np.abs(ours - theirs).max(axis=(1, 2)) / np.abs(ours).max(axis=(1, 2))
    return geometric_mean(100 * np.maximum(gaps, np.finfo(float).eps))


def _same_weights(*twins: Runs) -> Verdict:
    return Verdict([below("largest gap", _apart(*twins), _SAME_WEIGHTS_PERCENT)])


def _different_weights(exact: Runs, perturbed: Runs) -> Verdict:
    # The paper's two runs also differed in speed. Show how far that holds, beside the gap.
    unequal = np.count_nonzero(exact["patterns"] != perturbed["patterns"])
    return Verdict(
        [above("largest gap", _apart(exact, perturbed), _SAME_WEIGHTS_PERCENT)],
        f"speeds differ in {unequal} of {len(exact.results)} pairs",
    )


def _both_converge(*twins: Runs) -> Verdict:
    return Verdict(
        [above(runs.experiment.rule, share_of(runs["converged"]), _MOST_PERCENT) for runs in twins]
    )


def _reaches_target(runs: Runs) -> Verdict:
    reached = runs["mean_square_error"] < TARGET_ERROR_V2
    return Verdict([above("runs that reach it", share_of(reached), 75)])


def classifying(data: beats.Beats) -> Claim:
    patterns = 4800  # 40 passes through the paper's 120 rows
    exact = Experiment(
        task=data.train,
        test=data.test,
        board="software",
        rule="backprop",
        layers=beats.LAYERS,
        patterns=patterns,
        runs=6,
        settings={"rule.rate_fall": patterns},
    )

    def judge(exact: Runs, perturbed: Runs) -> Verdict:
        scores = perturbed["test_percent_correct"]
        lead = mean(scores - exact["test_percent_correct"])
        return Verdict(
            [
                # The paper's two scores are the same whole percentage.
                between("lead over backprop", lead, -1, 1, " points"),
                # Two networks that had learned nothing would be equal too.
                above("correct", mean(scores), _MOST_PERCENT),
            ],
            f"on {data.train.name}",
        )

    return Claim(
        name="21-10-5",
        published="perturbation and backpropagation score the same: 91%, on their own beats",
        experiments=_with_perturbation(exact, 1e-5),
        judge=judge,
    )


CLAIMS = [
    Claim(
        name="table-1-iterations",
        published="XOR takes 145 iterations, by backpropagation and by perturbation",
        experiments=TABLE_1,
        judge=_iterations,
        fitted=True,
    ),
    Claim(
        name="table-1-weights",
        published="the two rules' weights are extremely similar",
        experiments=TABLE_1,
        judge=_same_weights,
        our_test=True,
    ),
    Claim(
        name="table-2-converge",
        published="both rules train a recurrent XOR network",
        experiments=TABLE_2,
        judge=_both_converge,
        our_test=True,
        fitted=True,
    ),
    Claim(
        name="table-2-weights",
        published="from the same start, they end with different weights",
        experiments=TABLE_2,
        judge=_different_weights,
        our_test=True,
    ),
    Claim(
        name="noisy-boards",
        published="XOR reaches a mean square error of 8.0 V^2, in one run shown",
        experiments=[NOISY_BOARDS],
        judge=_reaches_target,
        our_test=True,
        fitted=True,
    ),
]
