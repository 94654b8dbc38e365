"""The Rig: what it keeps, and what it refuses."""

import re

import numpy as np
import pytest
from support import FAST, symmetric

import chipsim


@pytest.mark.parametrize("board", ["learning-chip", "software"])
@pytest.mark.parametrize(
    ("weights", "cause"),
    [
        ([[0, 16], [16, 0]], "weight[0, 1] is 16, but the chip stores -15 to 15"),
        ([[0, 1.5], [1.5, 0]], "whole numbers"),
        ([[0, np.nan], [0, 0]], "no number"),
        ([[0, 2], [3, 0]], "share one weight"),
        ([[1, 0], [0, 0]], "feeds itself"),
        ([[0, 1, 2]], "square"),
        (np.zeros((33, 33)), "has 32 neurons"),
    ],
)
def test_a_weight_that_the_chip_cannot_store_is_refused_and_nothing_is_lost(board, weights, cause):
    rig = chipsim.Rig(board)
    rig.write_weights(symmetric(2, {(1, 0): 4}))
    with pytest.raises(chipsim.SpecError, match=re.escape(cause)):
        rig.write_weights(weights)
    np.testing.assert_array_equal(rig.read_weights(), symmetric(32, {(1, 0): 4}))


@pytest.mark.parametrize(
    ("method", "argument", "cause"),
    [
        ("clamp", {32: 1}, "no neuron 32"),
        ("clamp", {0: 1.5}, "from -1 to"),
        ("anneal", "boltzman", "did you mean 'boltzmann'"),
        ("wait", "150ns", "between ticks"),
        ("wait", 1, "no unit"),
        ("clamp", {0: 10**400}, "a state from"),
        ("probe", "chip0.nueron3", "did you mean 'chip0.neuron3'"),
        ("set", {"chip.tick": "50ns"}, "fixed at power-on"),
        ("order", 4, "rig.load"),
        ("run", lambda driver: None, "must be a generator"),
    ],
)
def test_a_bad_call_is_refused_and_takes_no_time(method, argument, cause):
    rig = chipsim.Rig()
    with pytest.raises(chipsim.SpecError, match=cause):
        getattr(rig, method)(argument)
    assert rig.now == 0


@pytest.mark.parametrize("board", ["learning-chip", "software"])
def test_a_trained_machine_answers_xor_by_hand(board):
    rig = chipsim.train("xor", board=board).rig
    for one, other in [(-1, -1), (-1, 1), (1, -1), (1, 1)]:
        rig.clamp({0: one, 1: other})
        rig.anneal("mean-field")
        assert np.sign(rig.read_states()[6]) == -one * other


def test_trained_weights_score_the_same_when_written_to_a_fresh_machine():
    result = chipsim.train("xor")
    rig = chipsim.Rig()
    assert rig.score("xor").percent_correct < 100
    rig.write_weights(result.weights)
    assert rig.score("xor").percent_correct == result.percent_correct == 100
    assert rig.train("xor", patterns=0).weights == result.weights


def test_scores_count_wrong_patterns_and_wrong_bits():
    rig = chipsim.Rig()
    rig.write_weights(symmetric(5, {(2, 0): 15, (3, 4): 15}))  # copies one bit; the other is +1
    score = rig.score("replication:2", layers=(2, 2))
    assert (score.percent_correct, score.hamming_error, score.presentations) == (50, 0.5, 400)
    assert score.mean_square_error == pytest.approx(1)  # a quarter of the outputs are off by 2


def test_a_setting_applies_from_when_it_is_set():
    rig = chipsim.Rig(settings=FAST)
    rig.train("xor", patterns=10)
    rig.set({"anneal.duration": "30us"})
    assert rig.train("xor", patterns=10).hardware_seconds_by_step["3"] == pytest.approx(400e-6)


def test_a_controller_may_yield_steps_and_simpy_events_and_return_a_value():
    def controller(driver):
        yield driver.clamp({3: -1})
        yield driver.env.timeout(1000)
        return (yield driver.read_states())[3]

    assert chipsim.Rig().run(controller) == -1


@pytest.mark.parametrize("mistake", [{"patterns": -1}, {"trace": "run.txt"}])
def test_a_run_after_a_refused_one_is_the_run_that_it_would_have_been(folder, mistake):
    rig = chipsim.Rig()
    with pytest.raises(chipsim.SpecError):
        rig.train("xor", **mistake)
    assert rig.train("xor", patterns=50).weights == chipsim.train("xor", patterns=50).weights


def test_a_second_trace_is_refused_and_the_first_goes_on(folder):
    rig = chipsim.Rig()
    with rig.trace("outer.vcd"):
        with pytest.raises(chipsim.SpecError, match="another trace is open"):
            rig.train("xor", patterns=1, trace="inner.vcd")
        rig.train("xor", patterns=2)
    assert list(chipsim.read_trace("outer.vcd")["controller.step"][1]).count(3) == 2


def test_a_learning_chips_synapse_is_probed_by_its_neurons_in_either_order():
    rig = chipsim.Rig("cascade")
    rig.write_weights(symmetric(64, {(2, 0): 5, (34, 0): -3, (32, 2): 7}))
    assert [rig.probe(f"chip0.{name}") for name in ("w2_0", "w0_2")] == [5, 5]
    assert [rig.probe(f"chip1_0.{name}") for name in ("w2_0", "w0_2")] == [-3, 7]


def test_every_kind_of_result_reads_as_a_dict():
    result = chipsim.train("xor", patterns=200)
    for found, key in (
        (result, "weights"),
        (result.rig.score("xor"), "percent_correct"),
        (result.rig.selftest(), "passed"),
        (chipsim.maxcut([[0, 1], [1, 0]], anneals=2), "sides"),
    ):
        assert key in found
        assert "wieghts" not in found
        assert found[key] == found.get(key) == dict(found)[key] == getattr(found, key)


@pytest.mark.parametrize("window", ["2:4", (2, 4), range(2, 4), slice(2, 4)])
def test_a_window_is_half_open_however_it_is_written(window, folder):
    result = chipsim.train("xor", patterns=5, trace="t.vcd", trace_patterns=window)
    assert result.trace["patterns"] == [2, 4]


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        ({"trace_patterns": 4}, "write A:B"),
        ({"trace_patterns": range(0, 4, 2)}, "write A:B"),
        ({"idle": 1}, "no unit"),
    ],
)
def test_a_bare_number_for_a_window_or_a_time_is_refused(mistake, cause, folder):
    with pytest.raises(chipsim.SpecError, match=cause):
        chipsim.train("xor", trace="t.vcd", **mistake)


def test_none_is_no_fault_and_a_numpy_integer_is_a_neuron():
    rig = chipsim.Rig(without=None, faults=None)
    rig.clamp({0: 1, 1: 1})
    rig.release(np.int64(0))
    assert [rig.probe("chip0.clamp0"), rig.probe("chip0.clamp1")] == [0, 1]


@pytest.mark.parametrize(
    ("patterns", "sample"), [(0, None), (10, "4,096"), (10_000, "5,000"), (12_000, None)]
)
def test_a_long_table_is_sampled_so_that_scoring_does_not_outlast_training(patterns, sample):
    inputs = np.random.default_rng(0).normal(size=(6000, 2))
    table = inputs, np.sign(inputs[:, :1])
    result = chipsim.train(table, board="software", rule="backprop", patterns=patterns, test=table)
    said = [warning.split()[-2] for warning in result.warnings if "sample of" in warning]
    assert said == ([sample] if sample else [])
    assert result.percent_correct == pytest.approx(result.test_percent_correct, abs=3)
