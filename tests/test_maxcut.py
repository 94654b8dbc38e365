"""Max-Cut and the Ising annealer, against enumeration and graphs whose best cut is known."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from support import symmetric

import chipsim
from chipsim.studies.annealer import Annealer

PUBLISHED = Path(__file__).parents[2] / "shared" / "data" / "maxcut"
SQUARE = "4 4\n1 2 3\n2 3 -1\n3 4 2.5\n4 1 1\n"
SQUARE_WEIGHTS = [[0, 3, 0, 1], [3, 0, -1, 0], [0, -1, 0, 2.5], [1, 0, 2.5, 0]]


def random_graph(nodes, seed, draw=lambda random, shape: random.integers(-5, 6, shape)):
    upper = np.triu(draw(np.random.default_rng(seed), (nodes, nodes)), 1)
    return upper + upper.T


def cut_of(weights, sides):
    sides = np.array(sides, bool)
    return weights[sides][:, ~sides].sum()


def all_states(spins):
    return np.array(list(itertools.product([-1, 1], repeat=spins)))


def largest_cut(weights):
    states = all_states(len(weights))
    return (weights.sum() - ((states @ weights) * states).sum(axis=1).min()) / 4


def saved(folder, text):
    (folder / "graph.txt").write_text(text)
    return str(folder / "graph.txt")


@pytest.mark.parametrize(
    "draw",
    [
        lambda random, shape: random.integers(0, 2, shape),
        lambda random, shape: random.integers(-100, 101, shape),
        lambda random, shape: random.normal(0, 1e-3, shape),
    ],
    ids=["ones", "large", "real"],
)
def test_the_best_cut_of_a_small_graph_is_the_enumerated_one(draw):
    for seed in range(10):
        weights = random_graph(5 + seed, seed, draw)
        result = chipsim.maxcut(weights, seed=seed, die=seed, anneals=200)
        assert result.cut == pytest.approx(largest_cut(weights))
        assert result.cut == pytest.approx(cut_of(weights, result.sides))
        assert (result.cut, len(result.cuts)) == (max(result.cuts), 200)


@pytest.mark.parametrize("rule", ["noise-gain", "boltzmann"])
@pytest.mark.parametrize("placement", ["packed", "spread"])
def test_every_edge_of_a_bipartite_graph_over_several_chips_is_cut(rule, placement):
    random = np.random.default_rng(0)
    side = random.random(150) < 0.5
    weights = np.triu((side[:, None] != side) & (random.random((150, 150)) < 0.1))
    chosen = {"cascade.placement": placement}
    result = chipsim.maxcut(weights | weights.T, rule=rule, anneals=50, settings=chosen)
    assert result.cut == weights.sum()


@pytest.mark.parametrize("without", ["all", ""])
def test_a_complete_graph_is_halved_though_all_its_nodes_push_together(without):
    assert chipsim.maxcut(1 - np.eye(100), anneals=20, without=without).cut == 50 * 50


def test_nodes_are_slowed_only_where_needed_and_never_against_a_setting():
    complete, chosen = 1 - np.eye(100), {"chip.settling_time": "280ns"}
    assert "chip.settling_time was raised" in chipsim.maxcut(complete, anneals=1).warnings[0]
    assert "oscillate: try" in chipsim.maxcut(complete, anneals=5, settings=chosen).warnings[0]
    half_full = random_graph(80, 0, lambda random, shape: random.integers(0, 2, shape))
    assert chipsim.maxcut(half_full, anneals=1).warnings == []


def test_halving_the_tick_leaves_the_cuts_as_good():
    weights = random_graph(80, 0)
    whole, half = (
        chipsim.maxcut(weights, settings={"chip.tick": tick}) for tick in ("100ns", "50ns")
    )
    assert half.cut == whole.cut
    assert np.mean(half.cuts) == pytest.approx(np.mean(whole.cuts), rel=0.02)


@pytest.mark.skipif(not PUBLISHED.is_dir(), reason="the published graphs are not at hand")
@pytest.mark.parametrize(
    ("name", "least"),
    [("g05_60.0", 536), ("g05_80.0", 929), ("pm1s_80.0", 79), ("w01_100.0", 651), ("G11", 553)],
)
def test_published_cuts_are_reached(name, least):
    assert chipsim.maxcut(PUBLISHED / name, anneals=100 if name == "G11" else None).cut >= least


def test_biases_and_couplings_give_the_enumerated_ground_state():
    states = all_states(12)
    for seed in range(10):
        couplings, biases = random_graph(12, seed), np.random.default_rng(seed).integers(-9, 10, 12)
        found = 2 * np.vstack(list(Annealer(couplings, biases, seed=seed).bursts(100))) - 1
        least = [
            (((s @ couplings) * s).sum(axis=1) / 2 + s @ biases).min() for s in (found, states)
        ]
        assert least[0] == least[1]


def test_uncoupled_spins_turn_against_their_biases():
    biases = np.resize([1.0, -2.0, -0.5], 70)
    states = np.vstack(list(Annealer(np.zeros((70, 70)), biases).bursts(50)))
    assert (np.median(states, axis=0) == (biases < 0)).all()


@pytest.mark.parametrize("nodes", [1, 40])
def test_a_graph_without_edges_has_a_cut_of_zero(nodes):
    result = chipsim.maxcut(np.zeros((nodes, nodes)), anneals=3)
    assert (result.cuts, len(result.sides), result.warnings) == ([0, 0, 0], nodes, [])


@pytest.mark.parametrize(
    ("weights", "scale", "rounded", "lost", "warns"),
    [
        ((1, -1, 1), 15, 0, 0, False),
        ((10, 3, 1), 1, 0, 0, False),
        ((700, 300, 100), 0.02, 0, 0, True),
        ((0.3, 0.2, 0.1), 50, 0, 0, True),
        ((1500, 140, 1), 0.01, 2, 1, True),
    ],
)
def test_scaling_and_rounding_are_reported(weights, scale, rounded, lost, warns):
    path = np.diag(weights, 1)
    result = chipsim.maxcut(path + path.T)
    assert result.weight_scale == pytest.approx(scale)
    assert (result.rounded_edges, result.lost_edges) == (rounded, lost)
    assert any("scaled" in warning for warning in result.warnings) == warns
    assert result.cut == pytest.approx(sum(weight for weight in weights if weight > 0))


def test_a_run_depends_on_its_seed_and_die_but_not_on_a_trace(folder):
    def run(**options):
        result = chipsim.maxcut(random_graph(70, 0), anneals=50, **options)
        return result.cuts, result.sides, result.hardware_seconds

    assert run() == run(trace="cut.vcd")
    assert run(seed=1) != run() != run(die=1)


def test_given_settings_reach_the_chips_as_written(folder):
    chosen = {"anneal.duration": "20us", "anneal.final_gain": 0.25, "anneal.noise": "30uA"}
    result = chipsim.maxcut(random_graph(100, 0), anneals=10, settings=chosen, trace="cut.vcd")
    trace = chipsim.read_trace("cut.vcd")
    assert trace["chip0.gain"][1][-1] == pytest.approx(0.25, rel=1e-3)
    assert trace["chip0.noise"][1].max() == pytest.approx(30e-6, rel=1e-3)
    assert result.hardware_seconds_by_step["3"] == pytest.approx(10 * 20e-6)
    assert result.hardware_seconds == pytest.approx(sum(result.hardware_seconds_by_step.values()))


def test_stuck_neurons_decide_their_nodes_sides():
    faults = ["stuck-neuron:0=+1", "stuck-neuron:1=+1"]
    result = chipsim.maxcut(symmetric(2, {(0, 1): 1}), faults=faults)
    assert (result.cut, result.sides) == (0, [1, 1])


def test_the_command_prints_a_summary_or_json(command, folder):
    path = saved(folder, SQUARE)
    assert "best cut            5.5\n" in command(["maxcut", path]).out
    (line,) = command(["maxcut", path, "--anneals", "30", "--json"]).lines
    assert (line["cut"], len(line["cuts"])) == (5.5, 30)
    assert cut_of(np.array(SQUARE_WEIGHTS), line["sides"]) == 5.5


def test_a_dead_chip_fails_the_run(command, folder):
    outcome = command(["maxcut", saved(folder, SQUARE), "--fault", "dead-chip:0", "--json"])
    assert outcome.status == 3
    assert "bus error" in outcome.lines[0]["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--anneals 0", "anneals is 0"),
        ("--board xor-boards", "use --board cascade"),
        ("--board learning-chip", "needs 41 neurons"),
        ("--set cascade.chips=1", "cascade has 32"),
        ("--rule backprop", "unknown anneal"),
        ("--rule mean-field --set anneal.noise=1uA", "no effect"),
        ("--set step.teach=1us", "no effect"),
        ("--set anneal.noise=1uA@idle", "never idles"),
        ("--signals chip0.*", "no trace"),
        ("--trace graph.txt", "same file as the input"),
    ],
)
def test_bad_options_are_refused(command, folder, options, message):
    outcome = command(["maxcut", saved(folder, "40 1\n1 40 1\n"), *options.split()])
    assert outcome.status == 2
    assert message in outcome.err


@pytest.mark.parametrize(
    "matrix", [[[0, 1], [2, 0]], [[0, 1, 1]], [[0, np.nan], [np.nan, 0]], [["a"]], [[0, 1], [1]]]
)
def test_a_matrix_that_is_no_graph_is_refused(matrix):
    with pytest.raises(chipsim.SpecError, match="the graph"):
        chipsim.maxcut(matrix)
