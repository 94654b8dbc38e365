"""Rounds of perturbation, taken at once, against the same ones sent message by message."""

import numpy as np
import pytest
from support import one_step_at_a_time

import chipsim
from chipsim.bus.bus import RegisterBus
from chipsim.errors import BusError, RunError, SpecError

CENTRAL = {"rule.difference": "central", "rule.perturbation": 2}
SLOW_BUS = {"bus.latency": "130ns", "generator.burst": 8}


def table(layers, rows=12):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, layers[0])), np.sign(random.normal(size=(rows, layers[-1])))


def trained(board, rule, layers, settings):
    rig = chipsim.Rig(board, layers=layers, settings=settings, seed=3)
    result = rig.train(table(layers), rule=f"{rule}-perturbation", patterns=3)
    return result.weights, result.hardware_seconds_by_step, result.curve, rig.read_states().tolist()


@pytest.mark.parametrize("rule", ["weight", "node", "parallel"])
@pytest.mark.parametrize(
    ("board", "layers", "settings"),
    [
        ("learning-chip", (4, 3, 2), CENTRAL),
        ("cascade", (34, 3, 2), SLOW_BUS),
        ("cascade", (34, 3, 2), {"bus.kind": "gpib"}),
    ],
)
def test_rounds_have_the_effect_and_the_time_of_their_messages(
    board, rule, layers, settings, monkeypatch
):
    writes, write = [], RegisterBus.write
    monkeypatch.setattr(RegisterBus, "write", lambda *given: writes.append(1) or write(*given))
    at_once, few = trained(board, rule, layers, settings), len(writes)
    monkeypatch.setattr(RegisterBus, "is_undisturbed", lambda _: False)
    assert trained(board, rule, layers, settings) == at_once
    assert len(writes) - few > few + 6


def test_a_chip_that_dies_within_a_pattern_is_missed_at_its_next_message():
    layers = (34, 3, 2)
    rig = chipsim.Rig("cascade", layers=layers)
    rig.load(table(layers), rule="weight-perturbation")
    death_s = rig.now + 500e-6  # a pattern is 114 trials of about 25 us
    rig.inject(f"dead-chip:1_0@{round(death_s * 1e9)}ns")
    with pytest.raises(BusError, match="chip1_0"):
        rig.train(table(layers), rule="weight-perturbation", patterns=1)
    assert death_s < rig.now < death_s + 200e-6


def measure(board, trials):
    rig = chipsim.Rig(board)
    rig.load("xor", rule="weight-perturbation", layers="2-2-1")
    rig.run(lambda driver: driver.measure(next(driver.examples(np.array([0]))), trials))


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards", "software"])
@pytest.mark.parametrize("knob", [-1, 9 + 6])
def test_a_knob_that_the_network_lacks_is_refused(board, knob):
    with pytest.raises(SpecError, match="network's are 0 to 14"):
        measure(board, chipsim.Trials([[knob]]))


def test_a_nudge_that_is_no_number_is_refused():
    trials = chipsim.Trials([[4]])
    trials.deltas[:] = np.nan
    with pytest.raises(RunError, match="weight 4 NaN"):
        measure("learning-chip", trials)


def test_a_measurement_that_is_cut_off_leaves_no_nudge_after_the_next():
    rig = chipsim.Rig()
    rig.load("xor", rule="weight-perturbation", layers="2-2-1")
    before, trials = rig.read_weights(), chipsim.Trials([[k] for k in range(9)])
    trials.deltas[:] = 3

    def interrupt(_):
        raise KeyboardInterrupt

    def measuring(driver, trials):
        return driver.measure(next(driver.examples(np.array([0]))), trials)

    rig.run(lambda driver: measuring(driver, trials))
    rig.machine.env.timeout(12_000_000).callbacks.append(interrupt)  # a trial takes about 5 ms
    with pytest.raises(KeyboardInterrupt):
        rig.run(lambda driver: measuring(driver, trials))
    assert (rig.read_weights() != before).any()
    assert rig.run(lambda driver: measuring(driver, chipsim.Trials([]))).shape == (0, 1)
    assert (rig.read_weights() == before).all()


def test_a_node_without_a_link_from_the_bias_is_refused():
    with pytest.raises(SpecError, match="neuron 1 has no link from the bias"):
        measure("learning-chip", chipsim.Trials([[9 + 1]]))


@pytest.mark.parametrize("board", ["learning-chip", "cascade"])
def test_single_steps_have_the_effect_and_the_time_of_their_messages(board, monkeypatch):
    def stepped():
        rig = chipsim.Rig(board, settings=SLOW_BUS)
        rig.load("replication:4", rule="boltzmann")
        rig.run(one_step_at_a_time(rig.order(20)))
        rig.anneal("noise-gain")  # with the nodes running free before and after
        return rig.read_weights().tolist(), rig.read_states().tolist(), rig.now

    at_once = stepped()
    monkeypatch.setattr(RegisterBus, "is_undisturbed", lambda _: False)
    assert stepped() == at_once
