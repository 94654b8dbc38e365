"""One model: how a run is watched or cut up does not change it."""

import numpy as np
import pytest
from support import ANNEALS, FAST, one_step_at_a_time

import chipsim

TASK = "replication:4"
DECAYING = {"rule.decay_period": 50}


def outcome(result):
    fields = result.as_dict()
    del fields["wall_seconds"], fields["trace"]
    return fields


def analog_state(rig):
    return [rig.probe(name) for name in rig.signals("chip0.*")]


def new_rig(board="learning-chip", **settings):
    timing = {} if board == "software" else FAST
    return chipsim.Rig(board, seed=5, settings=timing | DECAYING | settings)


def analog_table(rows):
    inputs = np.random.default_rng(0).normal(size=(rows, 3))
    return inputs, np.where(inputs.sum(axis=1) > 0, "up", "down")


@pytest.mark.parametrize("window", [None, "100:103", ":"])
@pytest.mark.parametrize("rule", ANNEALS)
def test_tracing_changes_nothing(folder, rule, window):
    plain = new_rig().train(TASK, rule=rule, patterns=150)
    traced = new_rig().train(TASK, rule=rule, patterns=150, trace="t.vcd", trace_patterns=window)
    assert traced.trace["changes"] > 1000
    assert outcome(traced) == outcome(plain)
    assert analog_state(traced.rig) == analog_state(plain.rig)


def test_tracing_does_not_move_convergence(folder):
    traced = chipsim.train("xor", settings=FAST, trace="t.vcd", trace_patterns="1020:1030")
    assert outcome(traced) == outcome(chipsim.train("xor", settings=FAST))


@pytest.mark.parametrize("board", ["learning-chip", "software"])
@pytest.mark.parametrize("rule", ANNEALS)
def test_training_in_parts_is_training_at_once(board, rule):
    whole = new_rig(board).train(TASK, rule=rule, patterns=1100)
    rig = new_rig(board)
    for patterns in (1, 399, 624, 76):
        last = rig.train(TASK, rule=rule, patterns=patterns)
    assert outcome(last) == outcome(whole)


def test_a_trace_of_a_run_in_parts_has_the_same_bytes(folder):
    for name, parts in [("whole.vcd", [12]), ("parts.vcd", [1, 4, 7])]:
        rig = new_rig()
        with rig.trace(name):
            for patterns in parts:
                rig.train(TASK, rule="noise-gain", patterns=patterns)
    assert (folder / "whole.vcd").read_bytes() == (folder / "parts.vcd").read_bytes()


@pytest.mark.parametrize("task", [TASK, analog_table(40)], ids=["digital", "analog"])
@pytest.mark.parametrize("rule", ANNEALS)
def test_the_length_of_a_burst_and_the_pace_of_the_bus_change_only_the_time(task, rule):
    usual, *others = (
        new_rig(**settings).train(task, rule=rule, patterns=200)
        for settings in ({}, {"generator.burst": 1}, {"generator.burst": 33}, {"bus.latency": 0})
    )
    for other in others:
        assert (other.weights, other.curve) == (usual.weights, usual.curve)
        assert other.hardware_seconds != usual.hardware_seconds


@pytest.mark.parametrize("board", ["learning-chip", "software"])
@pytest.mark.parametrize("layers", ["4-4-4", "4-5-5-4"])
@pytest.mark.parametrize("rule", ANNEALS)
def test_single_steps_give_the_weights_of_a_burst(board, rule, layers):
    burst, stepped = new_rig(board), new_rig(board)
    burst.train(TASK, rule=rule, layers=layers, patterns=60)
    stepped.load(TASK, rule=rule, layers=layers)
    initial = stepped.read_weights()
    stepped.run(one_step_at_a_time(stepped.order(60)))
    assert not np.array_equal(stepped.read_weights(), initial)
    np.testing.assert_array_equal(stepped.read_weights(), burst.read_weights())


def test_single_steps_through_a_table_longer_than_the_generator():
    task = analog_table(40)
    burst, stepped = (new_rig(**{"generator.burst": 16}) for _ in range(2))
    burst.train(task, patterns=60)
    stepped.load(task)
    stepped.run(one_step_at_a_time(stepped.order(60)))
    np.testing.assert_array_equal(stepped.read_weights(), burst.read_weights())


def test_scoring_and_probing_disturb_nothing():
    watched = new_rig()
    watched.train(TASK, rule="boltzmann", patterns=70)
    assert watched.score(TASK) == watched.score(TASK)
    analog_state(watched)
    left_alone = new_rig().train(TASK, rule="boltzmann", patterns=140)
    assert outcome(watched.train(TASK, patterns=70)) == outcome(left_alone)


def test_each_epoch_presents_every_row_in_a_new_order():
    rig = new_rig()
    rig.load(TASK)
    epochs = np.reshape(rig.order(160), (10, 16))
    assert (np.sort(epochs) == np.arange(16)).all()
    assert len(np.unique(epochs, axis=0)) == 10
    assert rig.order(16, first=32) == epochs[2].tolist()


def test_another_seed_or_die_gives_another_run():
    runs = [
        chipsim.train(TASK, patterns=200, settings=FAST, **which).weights
        for which in ({}, {}, {"seed": 1}, {"die": 1})
    ]
    assert [weights == runs[0] for weights in runs] == [True, True, False, False]
