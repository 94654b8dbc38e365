"""The chip's parts, one at a time, on the bench."""

import numpy as np
import pytest
from support import FAST, UNIT_A, of_neurons, symmetric, watch_anneal

import chipsim

BOARDS = ("learning-chip", "software")


def ideal(settings=None):
    return chipsim.Rig(without="mismatch", settings=settings)


def currents(rig, clamps, neurons):
    """Return the settled current into each node, in weight units."""
    rig.clamp(clamps)
    rig.wait("100us")
    return np.array([rig.probe(name) for name in of_neurons("node", neurons)]) / UNIT_A


@pytest.mark.parametrize("board", BOARDS)
@pytest.mark.parametrize("bits", [1, 4, 8])
def test_every_weight_reads_back_as_written(board, bits):
    largest = 2**bits - 1
    upper = np.triu(np.random.default_rng(0).integers(-largest, largest + 1, (32, 32)), 1)
    rig = chipsim.Rig(board, settings={"chip.weight_bits": bits})
    rig.write_weights(upper + upper.T)
    np.testing.assert_array_equal(rig.read_weights(), upper + upper.T)


def test_a_smaller_matrix_fills_the_corner_and_leaves_the_rest():
    rig = ideal()
    rig.write_weights(symmetric(32, {(1, 0): 3, (31, 0): -9}))
    rig.write_weights(symmetric(2, {(1, 0): -4}))
    np.testing.assert_array_equal(rig.read_weights(), symmetric(32, {(1, 0): -4, (31, 0): -9}))


@pytest.mark.parametrize(
    ("level", "share"), [(0.2, 0.5), (-0.3, -0.75), (0.4, 1), (1, 1), (-1, -1)]
)
def test_a_synapse_is_linear_over_two_volts_and_saturates_beyond(level, share):
    rig = ideal()
    rig.write_weights(symmetric(2, {(1, 0): 10}))
    # A clamp has 8 bits, so it may be off by 1/254, which is 1% of the linear range.
    assert currents(rig, {0: level}, [1]) == pytest.approx(10 * share, abs=0.1)
    assert rig.probe("chip0.neuron0") == pytest.approx(2.5 + 2.5 * level, abs=0.01)


@pytest.mark.parametrize("bits", [1, 4, 8])
def test_the_largest_weight_carries_60_microamps_whatever_the_bits(bits):
    rig = ideal({"chip.weight_bits": bits})
    weights = np.zeros((32, 32))
    weights[0, 1:] = 2**bits - 1
    rig.write_weights(weights)
    all_high = dict.fromkeys(range(1, 32), 1)
    assert currents(rig, all_high, [0]) * UNIT_A == pytest.approx(31 * 60e-6, rel=1e-4)


@pytest.mark.parametrize(
    ("weights", "expected"), [([[0, 0], [7, 0]], [0, 7]), ([[0, 7], [0, 0]], [7, 0])]
)
def test_a_cut_direction_carries_no_current(weights, expected):
    rig = ideal()
    rig.write_weights(weights)
    assert currents(rig, {0: 1, 1: 1}, [0, 1]) == pytest.approx(expected, rel=1e-4, abs=0)
    assert rig.read_weights()[:2, :2].tolist() == weights


def test_a_node_settles_as_an_rc_circuit(folder):
    rig = ideal()
    rig.write_weights([[0, 0], [10, 0]])
    with rig.trace("step.vcd", signals="chip0.node1"):
        rig.clamp({0: 1})
        stepped_s = rig.now
        rig.wait("2us")
    times_s, amps = (column[1:] for column in chipsim.read_trace("step.vcd")["chip0.node1"])
    assert len(times_s) == 20
    np.testing.assert_allclose(amps, -40e-6 * np.expm1((stepped_s - times_s) / 280e-9), rtol=1e-3)


def test_a_released_neuron_follows_its_input_again():
    rig = ideal()
    rig.write_weights([[0, 0], [10, 0]])
    rig.clamp({0: 1, 1: -1})
    assert rig.read_states()[:2].tolist() == [1, -1]
    rig.release([1])
    assert rig.read_states()[:2].tolist() == [1, 1]


def test_the_gain_falls_tenfold_in_500_ns_before_it_rises():
    gain = watch_anneal(ideal(FAST), "mean-field", ["chip0.gain"])[:, 0]
    np.testing.assert_allclose(gain[:10], 10 ** (-np.arange(1, 11) / 5), rtol=1e-4)
    np.testing.assert_allclose(gain[14:], np.geomspace(0.01, 1, 86), rtol=1e-4)


def test_a_slow_gain_control_never_gets_down_to_the_start_gain():
    rig = ideal(FAST | {"chip.gain_slew_time": "10us"})
    assert 0.1 < watch_anneal(rig, "mean-field", ["chip0.gain"]).min() < 1


def test_the_noise_rises_at_its_slew_rate_then_falls_and_is_cut():
    rig = ideal(FAST)
    noise_a, gain = watch_anneal(rig, "boltzmann", ["chip0.noise", "chip0.gain"]).T
    np.testing.assert_allclose(noise_a[:3], [50e-6, 100e-6, 120e-6], rtol=1e-4)
    np.testing.assert_allclose(noise_a[14:], np.geomspace(120e-6, 2e-6, 86), rtol=1e-4)
    assert set(gain) == {1}
    rig.wait("100ns")
    assert rig.probe("chip0.noise") == 0


def test_volatility_is_high_at_low_gain_and_ends_at_zero():
    rig = ideal()
    rig.write_weights(symmetric(3, {(1, 0): 8, (2, 1): 8}))
    rig.clamp({0: 1})
    volatility = watch_anneal(rig, "mean-field", ["chip0.volatility"])[:, 0]
    assert volatility[150] > 0.9
    assert volatility[-1] < 0.01


def offsets(**keywords):
    return currents(chipsim.Rig(**keywords), {}, range(32))


def synapse_gains(settings=None, largest=15, **keywords):
    rig = chipsim.Rig(settings={"mismatch.neuron_offset": 0} | (settings or {}), **keywords)
    weights = np.zeros((32, 32))
    weights[1:, 0] = largest
    rig.write_weights(weights)
    return currents(rig, {0: 1}, range(1, 32)) / 15


def test_mismatch_is_on_by_default_with_the_boards_sigmas():
    gains = np.concatenate([synapse_gains(die=die) for die in range(100)])
    assert mean_and_sigma(gains) == pytest.approx((1, 0.05), abs=0.003)
    all_offsets = np.concatenate([offsets(die=die) for die in range(100)])
    assert mean_and_sigma(all_offsets) == pytest.approx((0, 0.25), abs=0.015)
    assert not offsets(without="mismatch").any()


def mean_and_sigma(values):
    return values.mean(), values.std()


def test_a_die_is_the_same_whatever_the_seed_the_bits_or_the_sigma():
    gains = synapse_gains(die=3)
    np.testing.assert_array_equal(synapse_gains(die=3, seed=9), gains)
    np.testing.assert_array_equal(offsets(die=3, seed=9), offsets(die=3))
    np.testing.assert_allclose(synapse_gains({"chip.weight_bits": 2}, 3, die=3), gains, atol=1e-3)
    doubled = synapse_gains({"mismatch.synapse_gain": "10%"}, die=3)
    np.testing.assert_allclose(doubled - 1, 2 * (gains - 1), atol=2e-3)
    assert np.abs(synapse_gains(die=4) - gains).max() > 0.05


def teach_a_copy(board, weights, patterns, settings=None):
    """Train one output, from these weights, to copy one input."""
    rig = chipsim.Rig(board, settings=settings)
    rig.write_weights(weights)
    return rig.train("replication:1", layers=(1, 1), patterns=patterns)


@pytest.mark.parametrize("board", BOARDS)
def test_a_wrong_answer_steps_the_weight_by_one_through_zero(board):
    start = symmetric(3, {(1, 0): -15})
    assert teach_a_copy(board, start, 6).weights[1][0] == -9
    assert teach_a_copy(board, start, 100).weights[1][0] > 0


@pytest.mark.parametrize("board", BOARDS)
def test_weights_saturate_and_are_counted_at_the_limit(board):
    settings = {"chip.weight_bits": 2}
    result = chipsim.train("parity:4", board=board, patterns=1000, settings=settings)
    magnitudes = np.abs(result.weights)
    assert magnitudes.max() == 3
    assert result.weights_at_limit == np.count_nonzero(np.tril(magnitudes) == 3)
    assert result.synapses == 4 * 8 + 8 + 9


@pytest.mark.parametrize("board", BOARDS)
def test_decay_steps_every_weight_toward_zero_once_a_period(board):
    start = symmetric(3, {(1, 0): 15, (2, 1): -2})  # always right, so only decay acts
    for patterns, weight, threshold in [(9, 15, -2), (10, 14, -1), (39, 12, 0)]:
        result = teach_a_copy(board, start, patterns, {"rule.decay_period": 10})
        assert result.weights == symmetric(3, {(1, 0): weight, (2, 1): threshold}).tolist()


@pytest.mark.parametrize("board", BOARDS)
def test_a_disconnected_synapse_does_not_learn(board):
    result = chipsim.train("xor", board=board, layers=(2, 4, 1), patterns=500)
    weights = result.rig.read_weights()
    assert weights[2:6, :2].any()
    assert not weights[6, :2].any()
    assert not weights[2:6, 2:6].any()
    assert not weights[8:].any()


def test_a_day_of_idling_ends_where_a_millisecond_does():
    rigs = [chipsim.Rig(), chipsim.Rig()]
    for rig, wait in zip(rigs, ["1ms", "1d"], strict=True):
        rig.write_weights(symmetric(3, {(1, 0): 2, (2, 1): -1}))
        rig.wait(wait)
    assert rigs[1].now - rigs[0].now == pytest.approx(86_400 - 0.001, abs=1e-6)
    np.testing.assert_array_equal(*(rig.read_states() for rig in rigs))
