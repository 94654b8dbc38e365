"""ChipSampler, against dimod's own tests and its exact solver."""

import json
import unittest

import dimod
import dimod.testing
import numpy as np
import pytest

import chipsim
from chipsim.interop.dimod import ChipSampler


@dimod.testing.load_sampler_bqm_tests(ChipSampler)
class TestDimodsOwnCases(unittest.TestCase):
    def test_the_sampler_has_dimods_interface(self):
        dimod.testing.assert_sampler_api(ChipSampler())


def random_model(vartype, seed, size=10):
    numbers = np.random.default_rng(seed).normal(size=(size, size))
    model = dimod.BQM(np.diag(numbers), np.triu(numbers, 1), 2.5, vartype)
    return model.relabel_variables({0: "z", 1: ("a", 1), 2: frozenset([3]), 3: 0}, inplace=False)


@pytest.mark.parametrize("vartype", ["SPIN", "BINARY"])
@pytest.mark.parametrize("seed", range(4))
def test_it_finds_the_exact_solvers_ground_state(vartype, seed):
    model = random_model(vartype, seed)
    untouched = model.copy()
    samples = ChipSampler().sample(model, seed=seed)
    assert samples.first.sample == dimod.ExactSolver().sample(model).first.sample
    dimod.testing.assert_sampleset_energies(samples, model)
    assert model == untouched


@pytest.mark.parametrize("biases", [{"a": 1e-6}, {"a": 3, "b": -2, "c": 3}, {0: -1e9, 1: 1e9}])
def test_spins_with_only_linear_biases_oppose_them(biases):
    samples = ChipSampler().sample_ising(biases, {}, num_reads=10, seed=0)
    assert samples.first.sample == {label: -np.sign(bias) for label, bias in biases.items()}


def test_a_chain_across_two_chips_follows_the_field():
    couplings = {(k, k + 1): -1 for k in range(39)}
    samples = ChipSampler().sample_ising([0.5] * 40, couplings, num_reads=20, seed=0)
    assert samples.first.energy == -39 - 20


@pytest.mark.parametrize("biases", [{}, {"a": 0, "b": 0}])
def test_a_model_with_nothing_in_it_gives_every_read_its_offset(biases):
    samples = ChipSampler().sample(dimod.BQM(biases, {}, 1.5, "SPIN"), num_reads=3)
    assert samples.record.energy.tolist() == [1.5] * 3


def test_the_reported_seed_repeats_a_call_and_another_does_not():
    model, sampler = dimod.generators.ran_r(1, 24, seed=0), ChipSampler()
    first = sampler.sample(model, num_reads=20)
    again, other = (
        sampler.sample(model, num_reads=20, seed=first.info["seed"] + k) for k in (0, 1)
    )
    assert np.array_equal(first.record.sample, again.record.sample)
    assert not np.array_equal(first.record.sample, other.record.sample)


def test_info_has_the_hardware_time_and_the_scaling():
    sampler = ChipSampler(settings={"anneal.duration": "1ms"})
    info = sampler.sample_ising(
        {"a": 0.1}, {("a", "b"): 30}, num_reads=7, settings={"anneal.duration": "20us"}
    ).info
    assert info["hardware_seconds_by_step"]["3"] == pytest.approx(7 * 20e-6)
    assert info["hardware_seconds"] == pytest.approx(sum(info["hardware_seconds_by_step"].values()))
    assert (info["weight_scale"], info["rounded_biases"], info["lost_biases"]) == (15 / 30, 1, 1)


def test_a_stuck_neuron_shows_in_the_samples():
    samples = ChipSampler(faults="stuck-neuron:0=+1").sample_ising({"a": 1}, {}, num_reads=5)
    assert samples.record.energy.tolist() == [1] * 5


@pytest.mark.parametrize(
    ("biases", "keywords", "words"),
    [
        ({"a": 1}, {"num_reads": 0}, "num_reads is 0"),
        ({"a": 1}, {"seed": -1}, "seed is -1"),
        ({"a": 1, "b": np.nan}, {}, "'b' is nan"),
        ([1] * 4096, {}, "4,096 variables"),
    ],
)
def test_bad_input_is_named(biases, keywords, words):
    with pytest.raises(chipsim.SpecError, match=words):
        ChipSampler().sample_ising(biases, {}, **keywords)


@pytest.mark.parametrize("model", [{("a", "b"): 1}, 2 * dimod.Integer("i")])
def test_another_kind_of_model_is_named(model):
    with pytest.raises(chipsim.SpecError, match=f"is a {type(model).__name__}; give a Binary"):
        ChipSampler().sample(model)


def test_a_view_samples_through_composites_and_the_result_survives_json():
    model = random_model("BINARY", 0, size=6).spin
    sampler = dimod.TruncateComposite(dimod.TrackingComposite(ChipSampler()), 2)
    samples = sampler.sample(model, num_reads=np.int64(30), seed=np.uint32(1))
    assert samples.first.sample == dimod.ExactSolver().sample(model).first.sample
    samples.relabel_variables({frozenset([3]): "three"})
    again = dimod.SampleSet.from_serializable(json.loads(json.dumps(samples.to_serializable())))
    assert again == samples and again.info == samples.info


def test_another_samplers_keyword_gets_dimods_warning():
    with pytest.warns(dimod.exceptions.SamplerUnknownArgWarning):
        ChipSampler().sample_ising({}, {}, num_sweeps=10)
