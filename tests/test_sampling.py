"""Noise, and the distributions that it leads to."""

import itertools

import numpy as np
import pytest
from scipy import optimize, special, stats
from support import noise_samples, of_neurons, watch_anneal

import chipsim

STATES = np.array(list(itertools.product([-1, 1], repeat=4)))
STEADY = {"anneal.noise": "64uA", "anneal.noise_fall": 1, "anneal.duration": "2ms"}
# A first-order filter that takes the share a of each independent sample keeps a / (2 - a) of
# their variance.
SHARE = 1 - np.exp(-100 / 280)
NODE_SIGMA = 16 * np.sqrt(SHARE / (2 - SHARE))


def random_network(seed):
    """Four free neurons, and a fifth for their thresholds."""
    upper = np.triu(np.random.default_rng(seed).integers(-4, 5, (5, 5)), 1)
    return upper + upper.T


def boltzmann(weights, temperature):
    """Equation 1 with states of +-1 samples exp(-E / 2T)."""
    states = np.column_stack([STATES, np.ones(len(STATES))])
    energies = -np.einsum("si,ij,sj->s", states, weights, states) / 2
    return special.softmax(-energies / (2 * temperature))


def frequencies(is_high):
    return np.bincount(is_high @ [8, 4, 2, 1], minlength=16) / len(is_high)


def distance(one, other):
    """Total variation."""
    return np.abs(one - other).sum() / 2


@pytest.fixture(scope="module")
def noise():
    return noise_samples(10_000)


def test_noise_is_binomial(noise):
    ones = noise + 2  # four bits, centred, have unit variance
    np.testing.assert_allclose(ones, np.rint(ones), atol=1e-4)
    shares = np.bincount(np.rint(ones).astype(int).ravel()) / ones.size
    np.testing.assert_allclose(shares, stats.binom.pmf(range(5), 4, 0.5), atol=0.004)


def test_no_source_is_correlated_with_another_or_with_its_own_past(noise):
    count = len(noise) - 50
    for lag in range(50):
        correlations = noise[:count].T @ noise[lag : lag + count] / count
        if lag == 0:
            np.fill_diagonal(correlations, 0)
        assert np.abs(correlations).max() < 5.5 / np.sqrt(count)  # of 51,200 normal draws


def test_all_sources_are_one_maximal_sequence_at_distant_places():
    period = 2**15 - 1
    settings = {"noise.register_bits": 15, "noise.bits": 1}
    first = noise_samples(period + 100, neurons=1, settings=settings)[:, 0] > 0
    text = first.tobytes()
    assert text[period:] == text[:100]
    assert len({text[k : k + 15] for k in range(period)} - {bytes(15)}) == period
    places = np.sort(
        [text.index(bits.tobytes()) for bits in (noise_samples(100, settings=settings) > 0).T]
    )
    assert np.diff(places, append=places[0] + period).min() > period / 64


@pytest.mark.parametrize("length", [15, 17, 23, 31])
def test_each_register_length_has_a_primitive_polynomial(length):
    settings = {"noise.register_bits": length, "noise.bits": 1}
    bits = noise_samples(300, neurons=1, settings=settings)[:, 0] > 0
    (tap,) = [
        tap
        for tap in range(1, length)
        if np.array_equal(bits[length:], bits[:-length] ^ bits[length - tap : -tap])
    ]
    step = np.eye(length, k=-1, dtype=int)
    step[0, [length - 1, tap - 1]] = 1

    def returns_after(steps):
        power = np.eye(length, dtype=int)
        for bit in f"{steps:b}":
            power = power @ power @ np.linalg.matrix_power(step, int(bit)) % 2
        return np.array_equal(power, np.eye(length))

    period = 2**length - 1
    primes = {15: (7, 31, 151), 17: (period,), 23: (47, 178_481), 31: (period,)}[length]
    assert np.prod(primes) == period
    assert returns_after(period)
    assert not any(returns_after(period // prime) for prime in primes)


def test_noise_is_held_between_the_edges_of_its_own_clock():
    slow = noise_samples(300, settings={"noise.clock": "300ns"})
    np.testing.assert_allclose(slow, np.repeat(noise_samples(100), 3, axis=0), atol=1e-4)


def test_a_lone_noisy_neuron_follows_the_logistic_curve():
    rig = chipsim.Rig(without="mismatch", settings=STEADY)
    weights = np.zeros((32, 32))
    weights[:31, 31] = net = np.arange(-15, 16)
    rig.write_weights(weights)
    rig.clamp({31: 1})
    high = (watch_anneal(rig, "boltzmann", of_neurons("neuron", range(31))) > 2.5).mean(axis=0)
    # The logistic curve is within 0.01 of the normal distribution when scaled by 1.702.
    np.testing.assert_allclose(high, special.expit(1.702 * net / NODE_SIGMA), atol=0.035)


@pytest.mark.parametrize("seed", range(3))
def test_the_software_board_samples_the_boltzmann_distribution(seed):
    settings = {"software.steps": 1, "software.temperature": 3}
    rig = chipsim.Rig("software", seed=seed, settings=settings, layers=(2, 2))
    weights, count = random_network(seed), 5000
    rig.write_weights(weights)
    rig.clamp({4: 1})

    def sample(driver):
        states = []
        for _ in range(count):
            yield from driver.anneal("boltzmann")
            states.append((yield from driver.read_states())[:4])
        return np.array(states)

    counts = count * frequencies(rig.run(sample) > 0)
    assert stats.chisquare(counts, count * boltzmann(weights, 3)).pvalue > 0.001
    assert stats.chisquare(counts, count * boltzmann(weights, 3.6)).pvalue < 0.001


def test_the_chip_is_near_the_boltzmann_distribution():
    """docs/learning-chip.md quotes what this prints."""
    networks, seen = [random_network(seed) for seed in range(100)], []
    for seed, weights in enumerate(networks):
        rig = chipsim.Rig(seed=seed, without="mismatch", settings=STEADY)
        rig.write_weights(weights)
        rig.clamp({4: 1})
        seen.append(
            frequencies(watch_anneal(rig, "boltzmann", of_neurons("neuron", range(4))) > 2.5)
        )

    def distances(temperature):
        pairs = zip(seen, networks, strict=True)
        return [distance(shares, boltzmann(weights, temperature)) for shares, weights in pairs]

    fit = optimize.minimize_scalar(lambda t: np.mean(distances(t)), bounds=(1, 20))
    uniform = np.mean(distances(np.inf))
    print(
        f"T {fit.x:.2f}, distance {fit.fun:.3f} on average and {max(distances(fit.x)):.3f} "
        f"at most; from the uniform distribution {uniform:.3f}"
    )
    assert fit.x == pytest.approx(NODE_SIGMA / 1.702, rel=0.2)
    assert fit.fun < 0.1 < uniform / 3
