"""Traces of the synapse and neuron boards, as pywellen reads them."""

import numpy as np
import pytest
from waves import Waves

import chipsim

STEP_V = 20 / 4096


def traced(path, **options):
    result = chipsim.train("xor", board="xor-boards", trace=path, **options)
    return result, Waves(path)


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    path = tmp_path_factory.mktemp("waves") / "xor.vcd"
    settings = {"refresh.period": "off", "rule.perturbation": "0.625V"}
    return traced(path, patterns=3, trace_patterns="1:3", without="all", settings=settings)[1]


def test_each_weight_is_pulsed_in_turn_by_the_perturbation(training):
    weights = [name for name in training.changes if name.startswith("synapses.")]
    pulses_ns = training.becomes("controller.perturbing", 1)
    assert len(pulses_ns) == 2 * len(weights) == 18
    for start_ns, pulsed in zip(pulses_ns, sorted(weights) * 2, strict=True):
        for name in weights:
            rise_v = training.at(name, start_ns + 50_000) - training.at(name, start_ns)
            assert rise_v == pytest.approx(0.625 * (name == pulsed), abs=0.002)


def test_the_converter_is_busy_for_its_time_and_then_gives_the_outputs_code(training):
    starts_ns = training.becomes("adc.busy", 1)
    assert len(starts_ns) == 2 * 10
    assert training.becomes("adc.busy", 0) == [start_ns + 35_000 for start_ns in starts_ns]
    for start_ns in starts_ns:
        code = (training.at("adc.code", start_ns + 35_000) + 2**31) % 2**32 - 2**31
        assert code * STEP_V == pytest.approx(training.at("neurons.out4", start_ns), abs=STEP_V)


def test_an_idle_trace_shows_refresh_slots_and_the_sawtooth(tmp_path):
    settings = {"capacitor.leakage": "10nA", "refresh.period": "11ms"}
    result, waves = traced(
        tmp_path / "idle.vcd",
        patterns=0,
        idle="2s",
        trace_time="1s:1033ms",
        without="mismatch,refresh-noise",
        settings=settings,
    )
    assert (result.trace["start_seconds"], result.trace["end_seconds"]) == (1, 1.033)
    closed_ns, opened_ns = (np.array(waves.becomes("refresh.active", on)) for on in (1, 0))
    assert np.diff(closed_ns).tolist() == [1_000_000] * 32
    assert set(opened_ns - closed_ns) == {20_000}
    channels = [waves.at("dac.channel", time_ns) for time_ns in closed_ns]
    assert sorted(channels) == sorted([*range(11)] * 3)
    first_ns, second_ns, _ = closed_ns[np.equal(channels, 0)]
    top_v, middle_v, bottom_v = (
        abs(waves.at("synapses.w2_0", time_ns))
        for time_ns in (first_ns + 20_000, first_ns + 5_500_000, second_ns)
    )
    assert (top_v - middle_v, top_v - bottom_v) == pytest.approx((0.0055, 0.011), abs=0.0006)


def test_the_controller_and_refresh_never_have_the_converter_at_once(tmp_path):
    _, waves = traced(tmp_path / "busy.vcd", patterns=4, settings={"refresh.period": "600us"})
    slots_ns = np.array(waves.becomes("refresh.active", 1)) - 3000
    writes_ns = np.array(waves.becomes("dac.writing", 1))
    assert min(slots_ns.size, writes_ns.size) > 100
    assert np.abs(slots_ns[:, None] - writes_ns).min() == 23_000
