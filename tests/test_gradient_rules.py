"""The gradient rules against plain numpy, and every rule on every board that runs it."""

import json

import numpy as np
import pytest
from support import ANNEALS, over_seeds

import chipsim

PERTURBATIONS = [f"{kind}-perturbation" for kind in ("weight", "node", "parallel")]
XOR = np.array([[-1, -1, -1], [-1, 1, 1], [1, -1, 1], [1, 1, -1]])
PLAIN = {
    "rule.neuron": "tanh",
    "rule.momentum": 0,
    "rule.learning_rate": 1,
    "rule.target_level": 0.8,
    "rule.initial_weight": 0.7,
}
EXACT_RELAXATION = {"software.stability": 1e-14, "software.neuron_relaxation": 0.3}


def error(weights, row):
    """The square error of a network at its fixed point. Complex weights give its derivatives."""
    states = np.zeros(len(weights), weights.dtype)
    states[:2], states[-1] = XOR[row, :2], 1
    for _ in range(150):
        states[2:-1] += 0.7 * (np.tanh(weights @ states)[2:-1] - states[2:-1])
    return (states[-2] - 0.8 * XOR[row, 2]) ** 2


def gradient(weights, row):
    slopes = np.zeros(weights.shape)
    for link in zip(*np.nonzero(weights), strict=True):
        nudged = weights.astype(complex)
        nudged[link] += 1e-20j
        slopes[link] = error(nudged, row).imag * 1e20
    return slopes


def learn(rule, settings=None, patterns=1, layers="2-3-1", connect="layered", seed=0):
    """Return the initial weights, the rows presented, and how far the weights then fell."""
    rig = chipsim.Rig("software", seed=seed, settings=PLAIN | (settings or {}))
    lesson = {"rule": rule, "layers": layers, "connect": connect}
    before = np.array(rig.train("xor", patterns=0, **lesson).weights)
    after = np.array(rig.train("xor", patterns=patterns, **lesson).weights)
    return before, rig.order(patterns), before - after


@pytest.mark.parametrize(
    ("rule", "layers", "connect", "settings"),
    [
        ("backprop", "2-3-2-1", "layered", {}),
        ("backprop", "2-3-1", "direct", {}),
        ("weight-perturbation", "2-3-2-1", "layered", {"rule.perturbation": 1e-7}),
        ("node-perturbation", "2-3-2-1", "layered", {"rule.perturbation": 1e-7}),
        ("recurrent-backprop", "2-2-1", "recurrent", EXACT_RELAXATION),
        ("weight-perturbation", "2-2-1", "full", EXACT_RELAXATION | {"rule.perturbation": 1e-7}),
        ("node-perturbation", "2-2-1", "recurrent", EXACT_RELAXATION | {"rule.perturbation": 1e-7}),
    ],
)
def test_a_step_is_the_analytic_gradient(rule, layers, connect, settings):
    weights, (row,), fall = learn(rule, settings, layers=layers, connect=connect)
    assert np.abs(fall).max() > 0.05
    np.testing.assert_allclose(fall, gradient(weights, row), atol=1e-5)


@pytest.mark.parametrize("rule", PERTURBATIONS[:2])
@pytest.mark.parametrize(("difference", "order"), [("forward", 1), ("central", 2)])
def test_a_differences_error_falls_as_a_power_of_the_perturbation(rule, difference, order):
    misses = []
    for size in (1e-2, 1e-3, 1e-4):
        settings = {"rule.perturbation": size, "rule.difference": difference}
        weights, (row,), fall = learn(rule, settings)
        misses.append(np.abs(fall - gradient(weights, row)).max())
    np.testing.assert_allclose(-np.diff(np.log10(misses)), order, atol=0.03)


def test_parallel_perturbation_steps_by_the_slope_along_its_signs():
    weights, (row,), fall = learn("parallel-perturbation", {"rule.perturbation": 1e-7})
    signs = np.sign(fall)
    assert set(signs[weights != 0]) == {-1, 1}
    np.testing.assert_allclose(fall, signs * np.sum(signs * gradient(weights, row)), atol=1e-5)


def test_parallel_perturbation_is_the_gradient_on_average():
    settings = {"rule.learning_rate": 1e-9}
    weights, _, fall = learn("parallel-perturbation", settings, patterns=20_000)
    true = np.mean([gradient(weights, row) for row in range(4)], axis=0)
    assert np.abs(fall / 20_000e-9 - true).max() < 0.1 * np.abs(true).max()


@pytest.mark.parametrize("rule", ["backprop", "weight-perturbation"])
@pytest.mark.parametrize(("mode", "batch"), [("online", 1), ("batch", 4)])
def test_updates_come_after_each_pattern_or_each_epoch_with_momentum(rule, mode, batch):
    settings = {"rule.mode": mode, "rule.momentum": 0.5, "rule.learning_rate": 0.1}
    start, rows, fall = learn(rule, settings, patterns=8)
    weights, velocity = start.copy(), 0
    for group in np.reshape(rows, (-1, batch)):
        velocity = 0.5 * velocity - 0.1 * np.mean([gradient(weights, row) for row in group], axis=0)
        weights += velocity
    np.testing.assert_allclose(fall, start - weights, atol=1e-4)


def test_weight_perturbation_and_backpropagation_learn_the_same_xor_weights():
    def distance(seed):
        perturbed, analytic = (
            np.array(chipsim.train("xor", board="software", rule=rule, seed=seed, **limit).weights)
            for rule in ("weight-perturbation", "backprop")
        )
        assert np.abs(analytic).max() > 2
        return np.abs(perturbed - analytic).max() / np.abs(analytic).max()

    limit = {"patterns": 2000}
    assert max(map(distance, range(5))) < 0.01


@pytest.mark.parametrize("rule", PERTURBATIONS[:2])
def test_ideal_boards_measure_the_analytic_gradient(rule):
    settings = {
        "dac.bits": 24,
        "adc.bits": 24,
        "solver.tolerance": "1nV",
        "capacitor.resistance": "10Ohm",
        "rule.difference": "central",
        "rule.perturbation": "10mV",
        "rule.learning_rate": 0.01,
    }
    rig = chipsim.Rig("xor-boards", without="all", settings=settings)
    before = np.array(rig.train("xor", rule=rule, patterns=0).weights)
    fall = before - rig.train("xor", patterns=1).weights
    # A weight of 1 V is 0.3 to a tanh of +-1, and errors are in units of (10 V)^2.
    expected = 0.01 * 100 * 0.3 * gradient(0.3 * before, *rig.order(1))
    np.testing.assert_allclose(fall, expected, atol=1e-3 * np.abs(expected).max())


def test_the_chip_is_perturbed_by_whole_steps_in_the_direction_of_its_error():
    def gain(seed):
        start, end = (
            chipsim.train(
                "xor", board="learning-chip", rule=PERTURBATIONS[0], seed=seed, patterns=n
            )
            for n in (0, 150)
        )
        assert end.hardware_seconds_by_step["bus"] > 0.9 * end.hardware_seconds
        assert np.array_equal(end.weights, np.rint(end.weights))
        return start.mean_square_error - end.mean_square_error

    assert np.mean([gain(seed) for seed in range(3)]) > 0.05


@pytest.mark.parametrize("rule", ["mean-field", "boltzmann"])
def test_the_boards_learn_by_annealing(rule):
    inputs = XOR[:, :2]
    task = (inputs, inputs.min(axis=1))
    result = chipsim.train(task, board="xor-boards", rule=rule, layers="2-2-1", patterns=300)
    assert result.percent_correct > 90
    np.testing.assert_allclose(result.weights, np.transpose(result.weights), atol=0.03)


def test_an_elman_network_is_scored_on_the_xor_of_its_last_two_bits():
    # Hidden 1 copies the bit; 2 and 3 are its OR and AND with the last one, from 1's Elman copy.
    weights = np.zeros((6, 6))
    weights[1:5] = [
        [9, 0, 0, 0, 0, 0],
        [9, 9, 0, 0, 0, 9],
        [9, 9, 0, 0, 0, -9],
        [0, 0, 9, -9, 0, -9],
    ]
    for board in ("xor-boards", "software"):
        rig = chipsim.Rig(board, layers="1-3-1", connect="elman")
        rig.write_weights(weights)
        assert rig.score("delayed-xor").percent_correct == 100
        rig.write_weights(weights * (np.arange(6) != 1))
        assert rig.score("delayed-xor").percent_correct < 60


@pytest.mark.parametrize("connect", ["elman", "continuous"])
def test_in_software_a_sequences_gradient_does_not_depend_on_a_small_perturbation(connect):
    def weights(size):
        settings = {"rule.perturbation": size}
        return chipsim.train(
            "delayed-xor", board="software", connect=connect, patterns=3, settings=settings
        ).weights

    np.testing.assert_allclose(weights(1e-5), weights(1e-7), atol=1e-3)


@pytest.mark.parametrize("connect", ["elman", "continuous"])
def test_the_boards_learn_a_sequence_that_needs_memory(connect):
    def correct(seed):
        return chipsim.train(
            "delayed-xor", connect=connect, seed=seed, patterns=150
        ).percent_correct

    forgetful = chipsim.train("delayed-xor", connect="layered", patterns=150)
    assert forgetful.percent_correct < 60
    assert max(over_seeds(correct, 4)) > 70


RUNS = [
    *(("xor", "xor-boards", rule, None) for rule in [*PERTURBATIONS, *ANNEALS]),
    *(("xor", "learning-chip", rule, None) for rule in PERTURBATIONS),
    *(("xor", "software", rule, None) for rule in [*PERTURBATIONS, "backprop"]),
    ("xor", "software", "recurrent-backprop", None),
    ("xor", "xor-boards", "weight-perturbation", "recurrent"),
    *(
        ("delayed-xor", board, "parallel-perturbation", connect)
        for board in ("xor-boards", "software")
        for connect in ("elman", "continuous")
    ),
]


@pytest.mark.parametrize(("task", "board", "rule", "connect"), RUNS)
def test_tracing_pausing_and_probing_change_no_bit(task, board, rule, connect, tmp_path):
    def outcome(chunks, **options):
        settings = {"refresh.period": "7ms", "adc.noise": "9mV@9ms"} if "boards" in board else {}
        rig = chipsim.Rig(board, seed=3, settings=settings)
        for patterns in chunks:
            result = rig.train(task, rule=rule, connect=connect, patterns=patterns, **options)
            for name in rig.signals("*.out*,*.w?_0") if "boards" in board else ():
                rig.probe(name)
        return {**result.as_dict(), "wall_seconds": None, "trace": None}

    whole = outcome([9])
    assert whole["weights"] != outcome([0])["weights"]
    assert outcome([1, 5, 3]) == whole
    if board != "software":
        assert outcome([9], trace=tmp_path / "t.vcd", trace_patterns="2:7") == whole
        assert outcome([9], trace=tmp_path / "t.vcd", trace_time="1100us:2300us") == whole


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("xor --board xor-boards --rule backprop", "needs a backward path"),
        ("xor --board learning-chip --rule recurrent-backprop", "needs a backward path"),
        ("xor --rule backprop --connect recurrent", "use --rule recurrent-backprop"),
        ("xor --board xor-boards --connect elman", "for sequences"),
        ("delayed-xor --rule mean-field", "is a sequence"),
        ("delayed-xor --rule node-perturbation", "is a sequence"),
        ("delayed-xor --board learning-chip", "use --board xor-boards"),
        (
            "xor --board learning-chip --rule weight-perturbation --set rule.perturbation=0.5",
            "whole steps",
        ),
        ("xor --rule backprop --set rule.perturbation=0.1", "no effect"),
        ("xor --rule backprop --idle 1s", "no hardware time"),
        ("xor --rule backprop --patterns 5 --set rule.budget=9", "no effect"),
    ],
)
def test_a_rule_that_cannot_run_says_why(command, options, message):
    outcome = command(f"train {options}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("rule", [*PERTURBATIONS, "backprop", "recurrent-backprop"])
def test_a_run_that_diverges_in_software_fails_and_says_so(command, rule):
    outcome = command(
        f"train xor --board software --rule {rule} --set rule.learning_rate=1e100 --json"
    )
    (line,) = outcome.lines
    assert outcome.status == 3
    assert "diverged" in line["error"]
    assert "nan" not in (outcome.out + outcome.err).lower()


@pytest.mark.parametrize("board", ["xor-boards", "learning-chip"])
def test_weights_driven_to_their_limits_are_reported_as_divergence(board):
    settings = {"rule.learning_rate": 1e100, "rule.momentum": 0.9}
    result = chipsim.train(
        "xor", board=board, rule=PERTURBATIONS[0], patterns=40, settings=settings
    )
    assert "diverged" in result.warnings[0]
    assert "NaN" not in json.dumps(result.as_dict())


@pytest.mark.parametrize("too_short", ["164us", "164us@1s"])
def test_a_bit_time_too_short_for_its_accesses_is_refused(too_short):
    # A write takes 3 + 3 + 20 us, two layers settle in 100 us, and a reading takes 4 + 35 us.
    options = dict(connect="continuous", patterns=0)
    with pytest.raises(chipsim.SpecError, match="use at least 165us"):
        chipsim.train("delayed-xor", **options, settings={"rule.bit_time": too_short})
    rig = chipsim.train("delayed-xor", **options, settings={"rule.bit_time": "165us"}).rig
    with pytest.raises(chipsim.SpecError, match="use at least 165us"):
        rig.set({"rule.bit_time": too_short})


def test_pineda_changes_no_weight_while_the_network_oscillates():
    # Three inverters in a ring, with a loop gain past 8, have no stable state.
    ring = np.zeros((6, 6))
    ring[3, 2] = ring[4, 3] = ring[2, 4] = -2.5
    ring[2, 0] = 0.01
    rig = chipsim.Rig("software", settings=PLAIN)
    lesson = {"rule": "recurrent-backprop", "layers": "2-2-1", "connect": "full"}
    rig.load("xor", **lesson)
    rig.write_weights(ring)
    assert rig.train("xor", patterns=4, **lesson).weights == ring.tolist()


def test_pineda_learns_from_errors_that_have_all_but_settled():
    unreachable = {
        "software.stability": 1e-30,
        "software.neuron_relaxation": 0.3,
        "software.most_steps": 300,
    }
    weights, (row,), fall = learn(
        "recurrent-backprop", unreachable, layers="2-2-1", connect="recurrent"
    )
    np.testing.assert_allclose(fall, gradient(weights, row), atol=1e-5)
