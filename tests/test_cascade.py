"""Cascades: the same arithmetic as one chip, placement, board files, and what the wiring costs."""

import contextlib
import itertools
import re

import numpy as np
import pytest
from plain_chip import PLAIN, PlainChip, offsets_of
from support import (
    ANNEALS,
    FAST,
    TICK_S,
    UNIT_A,
    noise_samples,
    of_neurons,
    one_step_at_a_time,
    symmetric,
    value_at,
    watch_anneal,
)

import chipsim
from chipsim.errors import BusError

SIZES = (33, 64, 65, 100)
TASK = "replication:4"
NO_WIRING = {"wiring.node_load": 0, "wiring.delay": 0, "wiring.strobe_skew": 0}


def layers_of(size):
    return (4, size - 9, 4)


def cascade(chips=2, settings=None, **options):
    return chipsim.Rig("cascade", settings={"cascade.chips": chips} | (settings or {}), **options)


def rig_of(board, size, settings, without=()):
    """Return a cascade with no wiring, or one imaginary chip."""
    if board == "cascade":
        return cascade(-(-size // 32), settings, without=[*without, "wiring"])
    return chipsim.Rig(settings=settings | {"chip.neurons": size}, without=without)


def trained(size, settings=None, **options):
    options = {"patterns": 60, "layers": layers_of(size)} | options
    return chipsim.train(TASK, settings=FAST | (settings or {}), **options)


def random_weights(size, largest=15):
    weights = np.triu(np.random.default_rng(size).integers(-largest, largest + 1, (size, size)), 1)
    return weights + weights.T


def board_file(folder, chips, rest=""):
    path = folder / "mine.toml"
    path.write_text(f'extends = "cascade"\nchips = {chips}\n{rest}')
    return path


# The same arithmetic as one chip


@pytest.mark.parametrize("connect", ["layered", "full"])
@pytest.mark.parametrize("rule", ANNEALS)
@pytest.mark.parametrize("size", SIZES)
def test_an_unimpaired_cascade_learns_the_weights_of_one_imaginary_chip(size, rule, connect):
    alike = {"rule": rule, "connect": connect, "without": "all"}
    many = trained(size, board="cascade", **alike)
    one = trained(size, {"chip.neurons": size}, **alike)
    assert (many.board, one.board) == ("cascade", "learning-chip")
    assert np.abs(many.weights).max() > 2  # past the initial weights
    assert (many.weights, many.curve) == (one.weights, one.curve)


@pytest.mark.parametrize("board", ["cascade", "learning-chip"])
@pytest.mark.parametrize("kind", ANNEALS)
@pytest.mark.parametrize("size", SIZES)
def test_each_tick_of_an_anneal_follows_the_untiled_equations(size, kind, board):
    """Each tick starts from the traced one before, since feedback would magnify any rounding."""
    rig, weights = rig_of(board, size, PLAIN), random_weights(size, largest=3)
    offsets = offsets_of(rig, size)
    rig.write_weights(weights)
    traced = watch_anneal(
        rig, kind, of_neurons("node", range(size)) + of_neurons("neuron", range(size))
    )
    nodes, states = traced[:, :size] / UNIT_A, traced[:, size:] / 2.5 - 1
    plain = PlainChip(weights, offsets, noise_samples(100, neurons=size))
    for tick, controls in enumerate(plain.schedule(kind)):
        expected = plain.tick(*controls)
        if tick:
            np.testing.assert_allclose(nodes[tick], expected, atol=0.01)
            np.testing.assert_allclose(states[tick], np.tanh(plain.gain * nodes[tick]), atol=0.002)
        plain.node, plain.state = nodes[tick].copy(), states[tick].copy()
    # Both ways of summing a block were at work: afresh, and from the few neurons that moved.
    moved = np.count_nonzero(np.diff(np.clip(2.5 * states[:, :32], -1, 1), axis=0), axis=1)
    assert moved.max() > 12 or kind == "boltzmann"
    assert np.any((moved > 0) & (moved <= 6))


@pytest.mark.parametrize("board", ["cascade", "learning-chip"])
@pytest.mark.parametrize("kind", ANNEALS)
@pytest.mark.parametrize("size", SIZES)
def test_learning_gives_the_weights_of_the_untiled_equations(size, kind, board):
    count, rig = 3, rig_of(board, size, PLAIN)
    offsets = offsets_of(rig, size)
    rig.load(TASK, rule=kind, layers=layers_of(size))
    initial = rig.read_weights()[:size, :size]
    hidden = (np.arange(size) >= 4) & (np.arange(size) < size - 5)
    links = hidden[:, None] != hidden[None, :]
    links[-5:-1, -1] = links[-1, -5:-1] = True
    noise = noise_samples(100 * count, neurons=size)
    plain = PlainChip(initial, offsets, noise, fan_in=size - 8)
    plain.clamp([size - 1], [1])
    table = list(itertools.product([-1, 1], repeat=4))
    for row in rig.order(count):
        plain.present(kind, range(4), range(size - 5, size - 1), table[row], is_deep=False)
        plain.weights *= links
    learned = rig.train(TASK, patterns=count).weights
    assert np.count_nonzero(learned != initial) > size
    np.testing.assert_array_equal(learned, plain.weights)


@pytest.mark.parametrize(("board", "bits"), [("cascade", 4), ("cascade", 8), ("learning-chip", 4)])
def test_nothing_overflows_with_every_weight_and_state_at_its_limit(board, bits):
    size, bus = 2048, {"bus.kind": "vme"}
    rig = rig_of(board, size, {"chip.weight_bits": bits} | bus, ["mismatch"])
    signs = np.random.default_rng(0).choice([-1, 1], size)
    signs[:1024] = 1
    units = 15 * (np.outer(signs, signs) - np.eye(size, dtype=int))
    rig.write_weights(units // 15 * (2**bits - 1))
    rig.clamp(dict(enumerate(signs)))
    rig.wait("10us")
    sampled = np.r_[:32, 1024:1056, size - 32 : size]
    nodes = [rig.probe(name) / UNIT_A for name in of_neurons("node", sampled)]
    np.testing.assert_allclose(nodes, (units @ signs)[sampled], rtol=1e-5)
    rig.release()
    rig.wait("10us")
    np.testing.assert_array_equal(rig.read_states(), signs)


# Placement


def test_a_network_too_large_for_one_chip_goes_on_the_cascade():
    boards = [trained(size, patterns=0).board for size in (32, 33)]
    assert boards == ["learning-chip", "cascade"]
    assert trained(13, {"Cascade.Chips": 2}, patterns=0).board == "cascade"


def test_only_the_synapse_chips_that_hold_a_link_are_fitted():
    # Inputs are on chip 0, the hidden layer fills chips 0 to 3, and the outputs are on chip 3.
    result = trained(128, patterns=0)
    assert result.placement == list(range(128))
    assert set(result.chips) == {
        f"chip{n}" for n in ["0", "1", "2", "3", "1_0", "2_0", "3_0", "3_1", "3_2"]
    }
    assert "chip2_1" in trained(128, patterns=0, connect="full").chips


def test_spread_deals_neurons_to_every_chip_and_still_learns():
    result = trained(13, {"cascade.chips": 4, "cascade.placement": "spread"}, patterns=None)
    assert result.placement == [0, 32, 64, 96, 1, 33, 65, 97, 2, 34, 66, 98, 3]
    assert result.percent_correct == 100
    assert result.rig.probe("chip2_1.w0_1") == result.weights[2][5]


def test_boards_shows_the_placement_and_the_chip_count(command):
    arguments = "boards cascade --task replication:8 --layers 8-20-8"
    assert command(arguments).out.strip().splitlines()[-4:] == [
        "layers 8-20-8, layered, on 2 learning chips, 1 synapse chip",
        "  chip0: neurons 0-7 (input), 8-27 (hidden), 28-31 (output)",
        "  chip1: neurons 32-35 (output), 36 (bias)",
        "  synapse chips: chip1_0",
    ]
    assert command(f"{arguments} --json").lines[-1]["chips"] == ["chip0", "chip1_0", "chip1"]


def test_all_boards_can_be_listed_for_a_task_too_large_for_one_chip(command):
    outcome = command("boards --task replication:11")
    assert outcome.status == 0
    assert "11-11-11, layered, on 2 learning chips" in outcome.out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--set cascade.chips=2", "needs 74 neurons .* has 64; it takes 3 learning chips, not 2"),
        ("--board learning-chip", "needs 74 neurons .* has 32; .* --board cascade"),
        ("--board cascade --set chip.neurons=80", "set cascade.chips"),
        ("--board learning-chip --set wiring.delay=0", "use --board cascade"),
        ("--set cascade.chips=129", "128"),
    ],
)
def test_a_network_that_does_not_fit_is_refused_with_what_is_missing(command, options, cause):
    outcome = command(f"train xor --layers 2-70-1 {options}")
    assert outcome.status == 2
    assert re.search(cause, outcome.err)


# Board files

CHAIN = ["chip0", "chip1", "chip2", "chip2_0", "chip2_1"]  # chip 2 is in the middle


def test_layers_are_moved_round_an_empty_tile(folder):
    board = board_file(folder, CHAIN)
    result = trained(64, board=board, patterns=0)
    assert len(result.chips) == 5
    # Packed, the network needs only two chips; they must be two that are joined.
    assert {n // 32 for n in result.placement} == {0, 2}
    inputs = np.random.default_rng(0).choice([-1, 1], (8, 30))
    result = chipsim.train((inputs, inputs), board=board, layers="30-31-30", patterns=200)
    assert [n // 32 for n in result.placement] == [0] * 30 + [2] * 31 + [1] * 31
    assert result.percent_correct == 100


def test_a_wide_hidden_layer_surrounds_the_chip_that_is_joined_to_both_others(folder):
    result = trained(96, board=board_file(folder, CHAIN), patterns=None)
    assert {result.placement[n] // 32 for n in [*range(4), *range(91, 96)]} == {2}
    assert result.percent_correct == 100


def test_a_missing_synapse_chip_is_named(folder):
    board = board_file(folder, CHAIN)
    with pytest.raises(chipsim.SpecError, match="lacks chip1_0; add that"):
        trained(70, board=board, connect="full")
    with pytest.raises(chipsim.SpecError, match=r"weight\[0, 32\] is 3, but .* not fitted"):
        chipsim.Rig(board).write_weights(symmetric(33, {(32, 0): 3}))
    with pytest.raises(chipsim.SpecError, match=r"cascade.chips is 2, but .* lists 3"):
        chipsim.Rig(board, settings={"cascade.chips": 2})


def test_a_listed_chip_answers_at_its_address(folder):
    rig = chipsim.Rig(board_file(folder, '["chip0", { name = "chip1", address = 0x30000000 }]'))
    with rig.trace("t.vcd", signals="vme.addr"):
        rig.clamp({0: 1, 33: 1})
    assert chipsim.read_trace("t.vcd")["vme.addr"][1][1:].tolist() == [0x20002000, 0x30002002]


@pytest.mark.parametrize(
    ("chips", "rest", "cause"),
    [
        ('["0", { name = "1", address = 0x20000000 }]', "", "chip0 and chip1 both .* 0x20000000"),
        ('[{ name = "0", address = 0x10010000 }]', "", "generator and chip0 both .* 0x10010000"),
        ('["0"]', "gpib.analyzer_address = 2", "generator and analyzer both .* GPIB address 2"),
        ('[{ name = "0", address = 0x30000100 }]', "", "multiple of 0x10000"),
        ('["0", "1", "1_0", "0_1"]', "", "chip1_0 twice"),
        ('["0", "2"]', "", "lacks chip1;"),
        ('["0", "1_0"]', "", "lacks chip1;"),
        ('["zero"]', "", "names no chip"),
        ("[]", "", "from 1 to 128"),
        ("3", "", "must be a list"),
        ('"01"', "", "must be a list"),
    ],
)
def test_a_bad_list_of_chips_is_refused_when_the_board_is_read(command, folder, chips, rest, cause):
    outcome = command(["boards", str(board_file(folder, chips, rest))])
    assert outcome.status == 2
    assert re.search(rf"mine\.toml.*{cause}", outcome.err)


# Wiring and mismatch


def step_response(rig, target, ticks=8):
    """Clamp neuron 0 high from rest. Return a node, in weight units, at each tick after that."""
    rig.write_weights(symmetric(target + 1, {(target, 0): 10}))
    (name,) = of_neurons("node", [target])
    with rig.trace("t.vcd", signals=[name, "chip0.clamp0"]):
        rig.clamp({0: 1})
        rig.wait("2us")
    trace = chipsim.read_trace("t.vcd")
    times_s = trace["chip0.clamp0"][0][-1] + TICK_S * np.arange(1, ticks + 1)
    return value_at(trace[name], times_s) / UNIT_A


def charging(tau_ns, late_ticks=0, ticks=8):
    return 10 * -np.expm1(-np.maximum(np.arange(1, ticks + 1) - late_ticks, 0) * 100 / tau_ns)


@pytest.mark.parametrize("chips", [1, 2, 5])
def test_a_nodes_time_constant_grows_with_the_chips_on_it(folder, chips):
    rig = cascade(chips, {"wiring.node_load": "25%"}, without="mismatch")
    expected = charging(280 * (1 + 0.25 * (chips - 1)))
    np.testing.assert_allclose(step_response(rig, 1), expected, atol=0.002)


def test_an_empty_tile_adds_no_load(folder):
    rig = chipsim.Rig(board_file(folder, CHAIN), without="mismatch")
    np.testing.assert_allclose(step_response(rig, 1), charging(280 * 1.1), atol=0.002)


@pytest.mark.parametrize(("target", "late_ticks"), [(1, 0), (32, 3)])
def test_a_signal_is_late_only_on_another_chip(folder, target, late_ticks):
    rig = cascade(2, NO_WIRING | {"wiring.delay": "300ns"}, without="mismatch")
    np.testing.assert_allclose(step_response(rig, target), charging(280, late_ticks), atol=0.002)


def test_a_delay_of_part_of_a_tick_is_interpolated(folder):
    rig = cascade(2, NO_WIRING | {"wiring.delay": "80ns"}, without="mismatch")
    first_input = 2.5 * (1 - 80 / 100)  # in the synapse's linear range
    assert step_response(rig, 32)[0] == pytest.approx(first_input * charging(280)[0], abs=0.003)


def test_a_skewed_latch_misses_the_teacher_as_often_as_it_closes_before_step_6():
    """An output is clamped 700 ns before the strobe ends; a skew is even from 0 to its limit."""

    def learns(die, skew):
        settings = FAST | NO_WIRING | {"wiring.strobe_skew": skew}
        rig = cascade(1, settings, die=die, without="mismatch")
        rig.write_weights(symmetric(3, {(1, 2): -15}), symmetric(3, {(1, 2): 1, (1, 0): 1}))
        result = rig.train(([[1], [-1]], [[1], [1]]), layers="1-1", patterns=1)
        return result.weights[1][2] == -14

    assert all(learns(die, "700ns") for die in range(10))
    # The history is interpolated, so the sign changes half a tick earlier still.
    share = np.mean([learns(die, "3us") for die in range(100)])
    assert share == pytest.approx(750 / 3000, abs=0.13)  # three standard errors


@pytest.mark.parametrize("part", NO_WIRING)
def test_each_part_of_the_wiring_changes_what_is_learned(part):
    others = {name: 0 for name in NO_WIRING if name != part}
    ideal = trained(64, without="wiring", patterns=300, rule="boltzmann").weights
    assert trained(64, NO_WIRING, patterns=300, rule="boltzmann").weights == ideal
    assert trained(64, others, patterns=300, rule="boltzmann").weights != ideal


def test_step_6_waits_for_the_most_heavily_loaded_node():
    steps = trained(128, connect="full", patterns=10).hardware_seconds_by_step
    assert steps["6"] == pytest.approx(10 * 900e-9)  # 600 ns x 1.3 + 50 ns, up to a whole tick


@pytest.mark.parametrize(("hidden", "factor"), [(30, 1), (123, 2)])
def test_the_range_of_gain_and_noise_follows_the_fan_in(folder, hidden, factor):
    signals = "chip0.gain,chip0.noise,controller.step"
    options = {"trace": "t.vcd", "signals": signals, "rule": "noise-gain", "patterns": 1}
    chipsim.train("xor", layers=(2, hidden, 1), **options)
    trace = chipsim.read_trace("t.vcd")
    times_s, steps = trace["controller.step"]
    moments_s = times_s[steps == 3][0] + np.array([10e-6, 100e-6])
    gains, noises_a = (value_at(trace[name], moments_s) for name in signals.split(",")[:2])
    np.testing.assert_allclose(gains, np.array([0.01, 1]) / factor, rtol=0.01)
    np.testing.assert_allclose(noises_a, [120e-6 * factor, 2e-6 / factor**2], rtol=0.01)


def test_each_chip_has_its_own_mismatch():
    rig = cascade(3)
    offsets = offsets_of(rig, 96)
    assert offsets.std() == pytest.approx(0.25, rel=0.25)
    # Neuron n of each chip is fed by neuron n + 1 of one chip at a time.
    gains = []
    for chip in range(3):
        sources = 32 * chip + (np.arange(96) + 1) % 32
        weights = np.zeros((96, 96))
        weights[np.arange(96), sources] = 10
        rig.write_weights(weights)
        rig.clamp(dict.fromkeys(range(96), 1))
        rig.wait("20us")
        gains.append((offsets_of(rig, 96) - offsets) / 10)
    assert (np.mean(gains), np.std(gains)) == pytest.approx((1, 0.05), abs=0.01)
    by_part = np.vstack([offsets.reshape(3, 32), np.reshape(gains, (9, 32))])
    assert np.abs(np.corrcoef(by_part) - np.eye(12)).max() < 0.65  # 3.6 standard errors


# One model, and other ways to drive it


@pytest.mark.parametrize("rule", ANNEALS)
def test_traced_untraced_and_stepped_runs_learn_the_same(folder, rule):
    lesson = {"rule": rule, "layers": layers_of(70)}
    plain, traced, stepped = (cascade(3, FAST) for _ in range(3))
    plain.train(TASK, patterns=20, **lesson)
    assert traced.train(TASK, patterns=20, trace="t.vcd", **lesson).trace["changes"] > 1000
    stepped.load(TASK, **lesson)
    initial = stepped.read_weights()
    stepped.run(one_step_at_a_time(stepped.order(20)))
    assert not np.array_equal(plain.read_weights(), initial)
    np.testing.assert_array_equal(traced.read_weights(), plain.read_weights())
    np.testing.assert_array_equal(stepped.read_weights(), plain.read_weights())


@pytest.mark.parametrize("kind", ["weight", "node", "parallel"])
def test_perturbation_learns_across_chips(kind):
    result = chipsim.train(
        "replication:2",
        rule=f"{kind}-perturbation",
        board="cascade",
        settings={"cascade.chips": 3, "cascade.placement": "spread"},
    )
    assert len(result.chips) == 6
    assert result.patterns > 0
    assert result.percent_correct == 100


def test_a_cascade_can_be_driven_by_hand():
    rig = chipsim.Rig("cascade")
    weights = random_weights(64)
    rig.write_weights(weights)
    np.testing.assert_array_equal(rig.read_weights(), weights)
    rig.write_weights(symmetric(64, {(40, 0): 8, (40, 5): -8}))
    for level in (1, -1):
        rig.clamp({0: level})
        rig.anneal()
        assert rig.read_states()[[0, 40, 5]] == pytest.approx([level, level, -level], abs=0.01)
    assert rig.probe("chip1_0.w8_5") == -8
    assert rig.probe("chip1.neuron8") == pytest.approx(0, abs=0.01)


def test_nodes_run_again_after_a_write_to_many_chips_even_if_it_fails():
    for faults in ([], ["dead-chip:1"]):
        rig = chipsim.Rig("cascade", faults=faults)
        with pytest.raises(BusError) if faults else contextlib.nullcontext():
            rig.write_weights(symmetric(64, {(1, 0): -8}))
        rig.clamp({0: 1})
        rig.wait("10us")
        assert rig.probe("chip0.neuron1") == pytest.approx(0, abs=0.01)
