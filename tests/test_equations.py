"""The tuned kernel against the datasheet's equations."""

import itertools

import numpy as np
import pytest
from plain_chip import PLAIN, PlainChip, offsets_of
from support import ANNEALS, UNIT_A, noise_samples, of_neurons, watch_anneal

import chipsim


@pytest.mark.parametrize("kind", ANNEALS)
def test_every_node_follows_the_equations_through_an_anneal(kind):
    rig = chipsim.Rig(settings=PLAIN)
    offsets = offsets_of(rig, 32)
    # One-way links through 8, 8 and 16 neurons: no loop magnifies the kernel's rounding.
    weights = np.zeros((32, 32), int)
    weights[8:16, :8] = np.random.default_rng(1).integers(-3, 4, (8, 8))
    weights[16:, :16] = np.random.default_rng(0).integers(-15, 16, (32, 32))[16:, :16]
    levels = np.array([127, -127, 64, -40, 20, -5, 0, 100]) / 127
    rig.write_weights(weights)
    rig.clamp(dict(enumerate(levels)))
    plain = PlainChip(weights, offsets, noise_samples(100))
    plain.clamp(range(8), levels)
    for _ in range(200):
        plain.tick()
    nodes = watch_anneal(rig, kind, of_neurons("node", range(32))) / UNIT_A
    assert np.abs(nodes).max() > 30
    np.testing.assert_allclose(nodes, plain.anneal(kind), atol=0.1)


@pytest.mark.parametrize("layers", [(3, 4, 3), (3, 3, 3, 3)])
@pytest.mark.parametrize("kind", ANNEALS)
def test_learning_gives_the_weights_that_the_equations_give(kind, layers):
    size, count = sum(layers) + 1, 16
    rig = chipsim.Rig(settings=PLAIN)
    offsets = offsets_of(rig, size)
    rig.load("replication:3", rule=kind, layers=layers, connect="full")
    initial = rig.read_weights()[:size, :size]
    plain = PlainChip(initial, offsets, noise_samples(200 * count, neurons=size))
    plain.clamp([size - 1], [1])
    table = list(itertools.product([-1, 1], repeat=3))
    for row in rig.order(count):
        plain.present(kind, range(3), range(size - 4, size - 1), table[row], len(layers) > 3)
    learned = rig.train("replication:3", patterns=count).weights
    assert np.count_nonzero(learned != initial) > size**2 / 4
    np.testing.assert_array_equal(learned, plain.weights)


def test_a_neuron_is_a_tanh_from_0_to_5_volts():
    rig = chipsim.Rig(without="mismatch", settings={"anneal.final_gain": 0.3})
    weights = np.zeros((32, 32))
    weights[:31, 31] = np.arange(-15, 16)
    rig.write_weights(weights)
    rig.clamp({31: 1})
    rig.wait("100us")
    volts = [rig.probe(name) for name in of_neurons("neuron", range(31))]
    np.testing.assert_allclose(volts, 2.5 + 2.5 * np.tanh(0.3 * np.arange(-15, 16)), atol=0.004)
