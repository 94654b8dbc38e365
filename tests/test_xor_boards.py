"""The synapse and neuron boards against closed forms and hand counts."""

import math

import numpy as np
import pytest

import chipsim

WEIGHT, HIDDEN = "synapses.w2_0", "neurons.out2"
STEP_V = 20 / 4096
# A write is 3 us of port, 3 us of D/A settling and 20 us of acquisition.
WRITE_US, PORT_WRITE_US, CONVERSION_US, PORT_READ_US, SETTLE_US = 23, 3, 35, 4, 50


def holding(volts, settings=None, without="all", **keywords):
    """Return a 2-2-1 rig, just as its one write, to the weight from neuron 0 to 2, has ended."""
    rig = chipsim.Rig("xor-boards", settings=settings, without=without, **keywords)
    rig.run(lambda driver: driver.wait("1ms"))
    rig.write_weights([[0, 0, 0], [0, 0, 0], [volts, 0, 0]])
    return rig


def samples(rig, name, gap, count):
    values = []
    for _ in range(count):
        rig.wait(gap)
        values.append(rig.probe(name))
    return np.array(values)


def train(task="xor", **keywords):
    return chipsim.train(task, board="xor-boards", **keywords)


@pytest.mark.parametrize("volts", [5, -5])
@pytest.mark.parametrize(("leakage_a", "capacitance_f"), [(1e-9, 10e-9), (80e-12, 1e-9)])
def test_an_unrefreshed_weight_droops_at_leakage_over_capacitance(volts, leakage_a, capacitance_f):
    settings = {
        "capacitor.leakage": f"{leakage_a}A",
        "capacitor.capacitance": f"{capacitance_f}F",
        "refresh.period": "off",
    }
    rig = holding(volts, settings, without="mismatch")
    start_v = rig.probe(WEIGHT)
    rig.wait("20s")
    lost_v = math.copysign(20 * leakage_a / capacitance_f, volts)
    assert start_v - rig.probe(WEIGHT) == pytest.approx(lost_v, rel=1e-4)
    assert rig.read_weights()[2, 0] == pytest.approx(start_v - lost_v, abs=0.03)
    rig.wait("1h")
    assert rig.probe(WEIGHT) == 0


def test_refresh_makes_a_sawtooth_one_period_of_droop_deep():
    rig = holding(5, {"capacitor.leakage": "10nA"}, without="mismatch,refresh-noise")
    rig.wait("1s")
    volts = samples(rig, WEIGHT, "1ms", 1000)
    assert (volts.min(), volts.max()) == pytest.approx((4.75, 5), abs=0.002)
    assert np.count_nonzero(np.diff(volts) > 0) == 4


def test_a_timed_leakage_droops_from_that_time_on():
    settings = {"capacitor.leakage": [0, "1nA@2s", "0@5s"], "refresh.period": "off"}
    rig = holding(5, settings, without="mismatch")
    start_v = rig.probe(WEIGHT)
    rig.wait("9s")
    assert start_v - rig.probe(WEIGHT) == pytest.approx(0.3)


@pytest.mark.parametrize("connect", ["layered", "recurrent"])
@pytest.mark.parametrize(("period", "left_v"), [("250ms", 5), ("off", 0)])
def test_a_years_wait_ends_with_what_refresh_has_kept(connect, period, left_v):
    rig = holding(5, {"refresh.period": period}, (), layers="2-2-1", connect=connect)
    rig.wait("365d")
    assert rig.probe(WEIGHT) == pytest.approx(left_v, abs=0.02)
    rig.clamp({0: 1})
    rig.wait("1ms")
    assert rig.read_states()[2] == pytest.approx(math.tanh(0.3 * left_v), abs=0.04)


def test_skipped_refresh_periods_leave_the_same_voltages_as_lived_ones():
    skipped, lived = (holding(5, without=()) for _ in range(2))
    for _ in range(200):
        lived.wait("100ms")
        lived.read_states()
    skipped.wait(f"{round((lived.now - skipped.now) * 1e9)}ns")
    for name in skipped.signals("synapses.*"):
        assert skipped.probe(name) == pytest.approx(lived.probe(name), abs=1e-9)


def test_a_trained_network_is_forgotten_only_without_refresh(command):
    run = "train xor --board xor-boards --patterns 2000 --json --idle 1ms,1h,365d"
    (kept,) = command(run).lines
    (lost,) = command(f"{run} --set refresh.period=off@idle").lines
    (timed,) = command(f"{run} --set refresh.period=off@2h").lines
    assert kept["weights"] == lost["weights"] == timed["weights"]
    assert [point["idle_seconds"] for point in kept["retention"]] == [0.001, 3600, 365 * 86400]
    assert [point["converged"] for point in kept["retention"]] == [True, True, True]
    assert [point["converged"] for point in lost["retention"]] == [True, False, False]
    assert [point["converged"] for point in timed["retention"]] == [True, True, False]
    # With empty capacitors the output is 0 V, and the targets are +-8 V.
    assert lost["retention"][-1]["mean_square_error"] == pytest.approx(64, abs=1)


def test_a_change_timed_after_the_end_is_warned_of():
    result = train(patterns=2, settings={"adc.noise": "1V@1h"})
    assert "adc.noise was to change" in result.warnings[0]


@pytest.mark.parametrize(
    ("impairment", "settings"),
    [
        ("mismatch", {"mismatch.synapse_gain": 0.6}),
        ("mismatch", {"mismatch.synapse_offset": "3V"}),
        ("mismatch", {"mismatch.neuron_offset": "8V"}),
        ("leakage", {"capacitor.leakage": "1uA"}),
        ("refresh-noise", {"refresh.noise": "3V"}),
        ("refresh-noise", {"capacitor.injected_charge": "30nC"}),
        ("refresh-noise", {"refresh.glitch": "50V", "refresh.period": "506us"}),
        ("adc-noise", {"adc.noise": "5V"}),
    ],
)
def test_each_impairment_can_spoil_a_network_that_works_without_it(impairment, settings):
    weights = np.zeros((6, 6))
    weights[2:5] = [[5, 5, 0, 0, 0, 5], [5, 5, 0, 0, 0, -5], [0, 0, 4, -4, 0, -3.6]]

    def error(**keywords):
        rig = chipsim.Rig("xor-boards", **keywords)
        rig.write_weights(weights)
        rig.wait("1s")
        return rig.score("xor").mean_square_error

    assert error(without=impairment) < 0.5
    assert error(settings=settings) > 3


@pytest.mark.parametrize("impairment", ["mismatch", "leakage", "refresh-noise", "adc-noise"])
def test_each_impairment_at_its_default_size_changes_the_weights_that_are_left(impairment):
    def weights(without):
        rig = train(patterns=200, without=without).rig
        rig.wait("200ms")
        return [rig.probe(name) for name in rig.signals("synapses.*")]

    others = {"mismatch", "leakage", "refresh-noise", "adc-noise"} - {impairment}
    assert np.abs(np.subtract(weights("all"), weights(others))).max() > 1e-3


def test_mismatch_belongs_to_the_die_and_not_to_the_seed():
    def output_v(**keywords):
        rig = holding(2, without="leakage,refresh-noise", **keywords)
        rig.clamp({0: 1})
        rig.wait("1ms")
        return rig.probe(HIDDEN)

    assert output_v(seed=1) == output_v(seed=2) != output_v(die=1)
    # The sum's sigma, from a gain error of 2% on 2 V, three multipliers' offsets and the neuron's.
    sums_v = np.arctanh([output_v(die=die) / 10 for die in range(100)]) / 0.3
    assert sums_v.std() == pytest.approx(math.sqrt(0.04**2 + 3 * 0.01**2 + 0.005**2), rel=0.2)


def test_a_short_acquisition_leaves_part_of_a_step_and_refresh_makes_it_up():
    rig = holding(5, {"capacitor.acquisition_time": "2900ns"})  # one time constant
    assert rig.probe(WEIGHT) == pytest.approx(5 * (1 - math.exp(-1)))
    rig.wait("250ms")
    assert rig.probe(WEIGHT) == pytest.approx(5 * (1 - math.exp(-2)))


def test_the_hold_step_is_charge_over_capacitance():
    settings = {"capacitor.capacitance": "1nF", "refresh.noise": 0, "refresh.glitch": 0}
    rig = holding(5, settings, without="leakage")
    assert rig.probe(WEIGHT) == pytest.approx(5 + 5e-12 / 1e-9)


def test_the_network_feels_a_refresh_glitch():
    def swing_v(glitch):
        settings = {"refresh.glitch": glitch, "refresh.noise": 0, "refresh.period": "1ms"}
        rig = holding(1.25, settings, without="leakage")
        rig.clamp({0: 1})
        rig.wait("5ms")
        return np.ptp(samples(rig, HIDDEN, "7us", 300))

    assert swing_v(0) < 0.002
    assert swing_v("100mV") > 0.03


def test_an_output_settles_with_its_time_constant():
    rig = holding(2.5, {"neuron.settling_time": "100us", "capacitor.resistance": "1Ohm"})
    rig.clamp({0: 1})  # the port was charged 20 us before the 3 us of its switch
    expected_v = 10 * math.tanh(0.75) * (1 - np.exp(-(23 + 50 * np.arange(1, 9)) / 100))
    np.testing.assert_allclose(samples(rig, HIDDEN, "50us", 8), expected_v, atol=0.01)


def test_an_output_moves_no_faster_than_its_slew():
    rig = holding(9, {"neuron.slew": "10mV/us"})
    rig.clamp({0: 1})
    np.testing.assert_allclose(np.diff(samples(rig, HIDDEN, "100us", 8)), 1, atol=1e-6)


@pytest.mark.parametrize("hurry", [{"rule.settle_time": 0}, {"neuron.slew": "20mV/us"}])
def test_an_answer_read_too_early_is_wrong(hurry):
    rig = train(patterns=2000, settings={"neuron.settling_time": "15us"}).rig
    assert rig.score("xor").percent_correct == 100
    rig.set(hurry)
    assert rig.score("xor").percent_correct < 90


def test_the_converters_round_to_their_steps():
    rig = holding(3.3, {"dac.bits": 4, "adc.bits": 3, "capacitor.resistance": "1Ohm"})
    assert rig.probe(WEIGHT) == pytest.approx(3.75)  # steps of 1.25 V
    rig.clamp({0: 1})  # the D/A's top code is 8.75 V
    rig.wait("1ms")
    assert rig.probe(HIDDEN) == pytest.approx(10 * math.tanh(0.3 * 3.75 * 0.875), abs=1e-3)
    assert rig.read_states()[[2, 5]].tolist() == [0.75, 0.75]  # steps of 2.5 V, up to 7.5 V


def test_readings_scatter_by_the_converters_noise():
    rig = holding(0, without="mismatch,refresh-noise")
    volts = 10 * np.array([rig.read_states()[:5] for _ in range(400)])
    assert volts.std() == pytest.approx(0.05, rel=0.05)
    assert abs(volts.mean()) < 0.004
    np.testing.assert_allclose(volts / STEP_V, np.rint(volts / STEP_V), atol=1e-9)


@pytest.mark.parametrize(
    ("task", "layers", "rule", "settings", "writes", "trials", "readings"),
    [
        # The inputs; each nudge, and taking it back; and the update of every weight.
        ("xor", "2-2-1", "weight", {}, 2 + 2 * 9 + 9, 10, 10),
        ("xor", "2-2-1", "weight", {"rule.difference": "central"}, 2 + 4 * 9 + 9, 19, 19),
        ("xor", "2-2-1", "weight", {"rule.mode": "batch"}, 2 + 2 * 9 + 9 / 4, 10, 10),
        ("xor", "2-2-1", "node", {}, 2 + 2 * 3 + 9, 4, 4 + 6),
        ("xor", "2-2-1", "parallel", {}, 2 + 2 * 9 + 9, 2, 2),
        ("replication:4", "4-6-4", "weight", {}, 4 + 2 * 58 + 58, 59, 4 * 59),
        ("xor", "2-2-2-1", "weight", {}, 2 + 2 * 15 + 15, 16, 16),
    ],
)
def test_hardware_time_is_the_count_of_accesses(
    task, layers, rule, settings, writes, trials, readings
):
    settings = {"refresh.period": "off", "rule.settle_time": f"{SETTLE_US}us", **settings}
    result = train(task, layers=layers, rule=f"{rule}-perturbation", patterns=8, settings=settings)
    spent_s = result.hardware_seconds_by_step
    assert {step: s * 1e6 / 8 for step, s in spent_s.items() if step != "setup"} == pytest.approx(
        {
            "write": writes * WRITE_US,
            "settle": trials * SETTLE_US * layers.count("-"),
            "convert": readings * CONVERSION_US,
            "bus": writes * PORT_WRITE_US + readings * PORT_READ_US,
            "refresh_wait": 0,
            "check": 0,
        }
    )
    assert sum(spent_s.values()) == pytest.approx(result.hardware_seconds)
    assert result.hardware_seconds == result.rig.now


def test_the_controller_waits_for_refresh_and_loses_just_that_time():
    free, shared = (
        train(patterns=20, settings={"refresh.period": period}) for period in ("off", "1ms")
    )
    free_s, shared_s = free.hardware_seconds_by_step, shared.hardware_seconds_by_step
    assert shared_s["refresh_wait"] > 0.05 * shared.hardware_seconds
    for step in ("write", "settle", "convert", "bus"):
        assert shared_s[step] == free_s[step]


@pytest.mark.parametrize("volts", [10.01, -11])
def test_a_weight_beyond_the_range_is_refused(volts):
    with pytest.raises(chipsim.SpecError, match=r"weight\[2, 0\].*-10 V to \+10 V"):
        holding(volts)


def test_a_refused_perturbation_leaves_the_run_as_it_was():
    rig = train(patterns=3).rig
    with pytest.raises(chipsim.SpecError, match="one D/A step"):
        rig.set({"rule.perturbation": "1mV"})
    assert rig.train("xor", patterns=3).weights == train(patterns=6).weights


def test_a_refresh_period_too_short_is_refused_later_too_and_changes_nothing():
    rig = holding(5)
    rig.set({"refresh.period": "506us"})
    with pytest.raises(chipsim.SpecError, match="at least 506us"):
        rig.set({"refresh.period": "505us"})
    rig.wait("1s")
    assert rig.probe(WEIGHT) == pytest.approx(5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--set rule.perturbation=4mV", "one D/A step, 4.883mV"),
        ("--set dac.bits=4@1h --patterns 1", "one D/A step, 1.25V"),
        ("--set dac.bits=4", "one D/A step, 1.25V"),
        ("--set rule.initial_weight=50V", "-10 V to +10 V"),
        ("--set refresh.period=500us", "11 capacitors"),
        ("--set refresh.period=500us@1s", "at least 506us"),
        ("--set refresh.period=1ms --layers 2-8-1", "35 capacitors"),
        ("--set refresh.period=off@idle", "add --idle"),
        ("--set signal.range=5V@1s", "fixed at power-on"),
        ("--set capacitor.leakage=1nA --without leakage", "no effect"),
        ("--idle 2s,1s", "rising order"),
        ("--trace t.vcd --trace-time 2ms:1ms", "A below B"),
        ("--trace t.vcd --trace-time 1ms:2ms --trace-patterns 0:1", "only one"),
    ],
)
def test_what_the_boards_cannot_do_is_refused_with_the_limit(command, options, message):
    outcome = command(f"train xor --board xor-boards {options}")
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err


@pytest.mark.parametrize("seed", range(4))
def test_weights_that_swing_from_limit_to_limit_are_reported_as_divergence(seed):
    settings = {"rule.learning_rate": 1e6}
    result = chipsim.train("xor", board="xor-boards", seed=seed, patterns=300, settings=settings)
    assert result.weights_at_limit == np.count_nonzero(np.abs(result.weights) > 9.5) == 9
    assert "diverged" in result.warnings[0]


def test_a_probe_sees_a_fault_injected_at_the_instant_of_the_last_probe():
    rig = chipsim.Rig("xor-boards")
    for volts in (3, -2):
        rig.inject(f"stuck-synapse:2,0={volts}V")
        assert rig.probe("synapses.w2_0") == volts
