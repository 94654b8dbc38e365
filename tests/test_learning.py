"""Whether it learns, on seeds 0 to 99, with the short anneal, which is the harder one.

benchmarks/chip_learning.py holds the default anneal to the same shares, and has longer problems.
"""

import numpy as np
import pytest
from support import ANNEALS, FAST, over_seeds

import chipsim


def percent_correct(task, count=100, **options):
    return np.array(
        over_seeds(lambda seed: chipsim.train(task, seed=seed, **options).percent_correct, count)
    )


@pytest.mark.parametrize("rule", ANNEALS)
def test_xor_is_learned_in_nine_runs_of_ten(rule):
    assert np.mean(percent_correct("xor", rule=rule, settings=FAST) == 100) >= 0.9


@pytest.mark.parametrize(("board", "settings"), [("learning-chip", FAST), ("software", {})])
def test_4_4_4_is_learned_in_four_runs_of_five_as_in_the_paper(board, settings):
    assert np.mean(percent_correct("replication:4", board=board, settings=settings) == 100) >= 0.8


@pytest.mark.parametrize("rule", ANNEALS)
def test_halving_the_tick_changes_learning_by_no_more_than_sampling_error(rule):
    usual, halved = (
        percent_correct(
            "replication:5", rule=rule, patterns=600, settings=FAST | {"chip.tick": tick}
        )
        for tick in ("100ns", "50ns")
    )
    assert 30 < usual.mean() < 95  # still learning, where a difference would show
    standard_error = np.sqrt((usual.var() + halved.var()) / len(usual))
    assert abs(usual.mean() - halved.mean()) < 3 * standard_error


def test_analog_classes_are_learned_and_scored_on_unseen_rows():
    def table(seed):
        generator = np.random.default_rng(seed)
        classes = generator.integers(3, size=150)
        # Three well-separated clouds, far from the chip's own range.
        inputs = 1000 + 50 * (6 * np.eye(3)[classes] + generator.normal(size=(150, 3)))
        return inputs, np.array(["a", "b", "c"])[classes]

    def run(seed):
        return chipsim.train(table(0), test=table(1), patterns=600, seed=seed, settings=FAST)

    results = over_seeds(run)
    assert results[0].labels == ["a", "b", "c"]
    assert np.mean([result.test_percent_correct for result in results]) > 85
