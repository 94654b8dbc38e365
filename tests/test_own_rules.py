"""Rules written outside the package."""

import numpy as np
import pytest

import chipsim
from chipsim import SpecError


class Counting(chipsim.Descent):
    """Its n-th gradient is -n, for every weight."""

    STATE = ("count",)
    count = 0

    def gradient(self, example):
        outputs = yield from self.driver.measure(example, chipsim.Trials([[]]))
        self.count += 1
        return outputs[0], np.full(self.weights.size, -float(self.count))


OPTIONS = {
    "rule": Counting,
    "board": "software",
    "initial_weights": {},
    "settings": {"rule.learning_rate": 0.01, "rule.momentum": 0},
}


def test_a_users_rule_moves_the_weights_and_names_the_result():
    result = chipsim.train("xor", patterns=4, **OPTIONS)
    assert result.rule == "Counting"
    assert result.weights[2][0] == pytest.approx(0.01 * (1 + 2 + 3 + 4))
    assert result.rig.train("xor", patterns=1).weights[2][0] == pytest.approx(0.15)
    assert chipsim.repeat(result, rule=Counting).weights == result.weights


def test_its_state_is_saved_and_resuming_needs_the_class(folder):
    chipsim.train("xor", patterns=2, save="a.ckpt", **OPTIONS)
    resumed = chipsim.train("xor", rule=Counting, resume="a.ckpt", patterns=4)
    assert resumed.weights[2][0] == pytest.approx(0.1)
    with pytest.raises(SpecError, match="trained by the class Counting"):
        chipsim.train("xor", resume="a.ckpt")


@pytest.mark.parametrize("rule", [dict, chipsim.Descent])
def test_a_class_that_is_no_finished_rule_is_refused(rule):
    with pytest.raises(SpecError, match="no finished rule"):
        chipsim.train("xor", rule=rule)
