"""Networks from lists of links, and their initial weights."""

import numpy as np
import pytest
from support import FAST

import chipsim
from chipsim import SpecError
from chipsim.spec.network import Network

ONE_WAY = {"layers": "2-2-1", "connect": ["0, 1, bias -> 2..4", "2 <-> 4", "3 -> 4"]}
OUT_OF_ORDER = {"layers": "2-3-1", "connect": "0,1 -> 4; 4 -> 3; 3 -> 2; 2 -> 5"}


@pytest.mark.parametrize(
    ("board", "rule", "arrow"),
    [
        ("learning-chip", "boltzmann", "<->"),
        ("software", "mean-field", "<->"),
        ("xor-boards", "mean-field", "<->"),
        ("learning-chip", "node-perturbation", "->"),
        ("xor-boards", "weight-perturbation", "->"),
        ("software", "backprop", "->"),
    ],
)
def test_a_list_of_the_layered_links_trains_as_layered_does(board, rule, arrow):
    links = [f"0..1 {arrow} 2..3", f"2,3{arrow}4", f"BIAS {arrow} 2..4"]
    listed, layered = (
        chipsim.train("xor", board=board, rule=rule, layers="2-2-1", connect=connect, patterns=20)
        for connect in (links, "layered")
    )
    for key in ("weights", "hardware_seconds", "synapses", "weights_at_limit", "curve"):
        assert listed[key] == layered[key]


@pytest.mark.parametrize("board", ["learning-chip", "software", "xor-boards"])
def test_a_one_way_link_starts_at_random_and_learns_with_its_other_direction_cut(board):
    def weights(patterns):
        options = {"board": board, "rule": "mean-field", "patterns": patterns, **ONE_WAY}
        results = [chipsim.train("xor", seed=seed, **options) for seed in range(4)]
        assert results[0].synapses == 11
        return np.array([result.weights for result in results])

    first, last = weights(0), weights(30)
    for target, source in [(4, 3), (4, 0), (2, 5)]:
        assert first[:, target, source].any()
        assert np.abs(last - first)[:, target, source].max() > 0.4
        assert not last[:, source, target].any()


def test_a_cut_direction_carries_no_current():
    def hidden_v(link):
        weights = {"1 -> 2": 15}
        options = {"layers": "1-1-1", "without": "all", "initial_weights": weights, "patterns": 0}
        result = chipsim.train("replication:1", connect=[link], **options)
        assert result.weights_at_limit == result.synapses == 1
        result.rig.clamp({2: +1})
        result.rig.anneal()
        return result.rig.probe("chip0.neuron1")

    assert hidden_v("1 -> 2") == pytest.approx(2.5, abs=0.01)
    assert hidden_v("1 <-> 2") == pytest.approx(5, abs=0.01)


def test_links_out_of_order_compute_their_chain():
    weights = {"0 -> 4": 0.9, "1 -> 4": -0.4, "4 -> 3": 1.5, "3 -> 2": -1.2, "2 -> 5": 0.8}
    settings = {"rule.neuron": "tanh", "software.stability": 1e-12, "software.most_steps": 10000}
    result = chipsim.train(
        "xor", rule="recurrent-backprop", initial_weights=weights, settings=settings, patterns=0,
        **OUT_OF_ORDER,
    )  # fmt: skip
    a, b = np.array([[-1, -1, 1, 1], [-1, 1, -1, 1]])
    outputs = np.tanh(0.8 * np.tanh(-1.2 * np.tanh(1.5 * np.tanh(0.9 * a - 0.4 * b))))
    assert result.mean_square_error == pytest.approx(np.mean((outputs + a * b) ** 2))


def test_the_boards_wait_for_the_longest_chain_in_whatever_order():
    def errors_v2(links):
        return chipsim.train(
            "replication:1", board="xor-boards", layers="1-6-1", connect=links, without="all",
            initial_weights=dict.fromkeys(links, 8), patterns=0,
            settings={"rule.settle_time": "10us"},
        ).mean_square_error  # fmt: skip

    rising = [f"{n} -> {n + 1}" for n in range(7)]
    falling = ["0 -> 6", *(f"{n} -> {n - 1}" for n in range(6, 1, -1)), "1 -> 7"]
    assert errors_v2(falling) == pytest.approx(errors_v2(rising), rel=0.01)
    assert errors_v2(rising) < 4  # within 2 V of the target
    looped = [*rising, "7 -> 1"]
    depths = [Network.of((1, 6, 1), links, False).depth for links in (rising, falling, looped)]
    assert depths == [7, 7, 7]


def test_a_listed_network_goes_on_from_its_rig_and_from_a_checkpoint(folder):
    whole = chipsim.train("xor", patterns=60, settings=FAST, **ONE_WAY)
    part = chipsim.train("xor", patterns=25, settings=FAST, save="a.ckpt", **ONE_WAY)
    assert part.rig.train("xor", patterns=35).weights == whole.weights
    assert chipsim.train("xor", patterns=60, resume="a.ckpt").weights == whole.weights
    with pytest.raises(SpecError, match="connect is"):
        chipsim.train("xor", resume="a.ckpt", connect="0 -> 4")


def test_weights_by_link_fill_the_directions_that_conduct():
    by_link = {"0, 1 -> 2": 3, "1 -> 2": -5, "2 -> 4": 7, "3 -> 4": 1}
    expected = np.zeros((6, 6))
    expected[2, 0], expected[2, 1], expected[4, 2], expected[2, 4], expected[4, 3] = 3, -5, 7, 7, 1
    result = chipsim.train("xor", initial_weights=by_link, patterns=0, **ONE_WAY)
    assert result.weights == expected.tolist()


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"connect": ["0 -> 4"], "layers": None}, "need layers"),
        ({"connect": "listed"}, "unknown connection"),
        ({"connect": ["0 - 4"]}, "is no link"),
        ({"connect": ["0 -> 6"]}, "the neurons are 0 to 4 and bias"),
        ({"connect": ["4 -> 4"]}, "to itself"),
        ({"connect": []}, "no link feeds the output 4"),
        ({"connect": ["4 -> 0"]}, "feeds an input"),
        ({"connect": ["0 <-> 4"], "rule": "backprop"}, "write only 0 -> 4"),
        ({**OUT_OF_ORDER, "rule": "backprop"}, "3 -> 2 runs backward"),
        ({"board": "learning-chip", "rule": "weight-perturbation"}, "4 -> 2 runs backward"),
        ({"connect": "0 -> 4", "board": "cascade", "rule": "node-perturbation"}, "add bias -> 4"),
        ({"task": "delayed-xor", "layers": "1-1", "connect": "0 -> 1"}, "is a sequence"),
        ({"initial_weights": {"2 -> 3": 1}}, "has no such link"),
        ({"initial_weights": {"4 -> 3": 1}}, "has no such link"),
        ({"initial_weights": {"2 -> 4": 1, "4 -> 2": 2}}, "make them equal"),
        ({"initial_weights": {"0 -> 2": 16}}, "stores -15 to 15"),
        ({"initial_weights": {"0 -> 2": float("nan")}}, "not a number"),
    ],
)
def test_links_and_weights_that_cannot_be_right_are_refused(options, cause):
    with pytest.raises(SpecError, match=cause):
        chipsim.train(**{"task": "xor", "patterns": 0, **ONE_WAY, **options})


def test_a_sweeps_line_has_the_settings_of_listed_links_with_feedback():
    lesson = {"board": "software", "rule": "recurrent-backprop", "patterns": 4, **ONE_WAY}
    (line,) = chipsim.sweep("xor", {"software.stability": [0.01]}, jobs=1, **lesson)
    assert line["resolved_settings"]["software.stability"] == "0.01"
