"""The self-test names what was injected, and nothing else."""

import numpy as np
import pytest
from support import FAST
from test_faults import LINES

import chipsim

HARD_CHIPS = [
    {},
    {"mismatch.synapse_gain": "100%", "mismatch.neuron_offset": "40uA"},
    {"mismatch.neuron_offset": "1mA"},
    {"chip.weight_bits": 1, "analyzer.bits": 1, "generator.bits": 2},
    {"wiring.node_load": 20, "wiring.delay": "5us", "chip.settling_time": "1us"},
    {"anneal.final_gain": 1e-6, "chip.gain_slew_time": "20us"},
    {"bus.kind": "gpib"},
]
HARD_BOARDS = [
    {},
    {"adc.noise": "500mV"},
    {"adc.bits": 6, "dac.bits": 4},
    {"mismatch.synapse_gain": "30%", "mismatch.neuron_offset": "1V", "mismatch.leakage": 1},
    {"capacitor.leakage": "100nA"},
    {"capacitor.resistance": "3kOhm"},
    {"refresh.period": "off"},
    {"refresh.period": "1ms"},
    {"neuron.settling_time": "1ms", "neuron.gain": 5},
]


@pytest.mark.parametrize(
    ("board", "settings"),
    [*(("cascade", s) for s in HARD_CHIPS), *(("xor-boards", s) for s in HARD_BOARDS)],
    ids=str,
)
def test_only_the_broken_part_is_accused_however_poor_the_others(board, settings):
    for die in range(5):
        rig = chipsim.Rig(board, die=die, seed=die, settings=settings)
        assert rig.selftest().faults == []
        rig.inject("open-node:3")
        assert rig.selftest().faults == ["open-node:3"]


@pytest.mark.parametrize(
    ("board", "options", "faults"),
    [
        (
            "learning-chip",
            {},
            "stuck-synapse:9,4=15 stuck-synapse:9,6=0 stuck-neuron:0=-1 open-node:9",
        ),
        ("learning-chip", {"without": "all"}, "stuck-neuron:31=+0 open-node:0 open-node:1"),
        ("learning-chip", {"settings": {"chip.neurons": 33}}, "open-node:32"),
        ("learning-chip", {}, "dead-chip:0"),
        ("cascade", {}, "dead-chip:0 stuck-synapse:40,3=-15 stuck-neuron:33=+0.5 open-node:63"),
        ("cascade", {}, "stuck-line:vme.d0=0 stuck-line:vme.d15=1 dead-chip:1_0"),
        ("cascade", {"settings": {"cascade.chips": 33}}, "dead-chip:32_17 open-node:1055"),
        ("cascade", {"layers": "40-40-40"}, "dead-chip:2_1 stuck-synapse:100,64=1"),
        ("xor-boards", {}, "stuck-synapse:4,3=-2.5 stuck-neuron:0=+1 open-node:2 open-node:4"),
        ("xor-boards", {"without": "all"}, "stuck-synapse:2,0=0 stuck-synapse:2,1=10"),
        ("xor-boards", {"layers": "1-3-1", "connect": "elman"}, "stuck-synapse:2,2=9 open-node:1"),
        (
            "xor-boards",
            {"layers": "2-2-1", "connect": "continuous"},
            "stuck-neuron:2=-1 open-node:3",
        ),
    ],
)
def test_several_faults_are_named_as_they_were_written(board, options, faults):
    result = chipsim.selftest(board, faults=faults.split(), **options)
    assert result.faults == result["faults"] == faults.split()
    assert result.passed is result["passed"] is False


@pytest.mark.parametrize("line", LINES)
def test_a_stuck_line_is_named_with_its_level(line):
    for fault in (f"stuck-line:{line}=0", f"stuck-line:{line}=1"):
        result = chipsim.selftest(settings={"bus.kind": line.partition(".")[0]}, faults=fault)
        assert result.faults == [fault] and "broken bus" in result.warnings[0]


@pytest.mark.parametrize("period", ["250ms", "off"])
@pytest.mark.parametrize("nanoamps", [10, 150, 1000, 1_000_000])
def test_a_leak_is_measured(nanoamps, period):
    (found,) = chipsim.selftest(
        "xor-boards",
        settings={"refresh.period": period},
        faults=f"leaky-capacitor:4,2={nanoamps}nA",
    ).faults
    part, current = found.split("=")
    assert part == "leaky-capacitor:4,2"
    measured = float(current[:-2]) * {"nA": 1, "uA": 1e3, "mA": 1e6}[current[-2:]]
    assert measured == pytest.approx(nanoamps, rel=0.1)


@pytest.mark.parametrize(
    ("board", "fault"),
    [
        *(("cascade", f) for f in ("dead-chip:1", "stuck-line:vme.d8=1", "stuck-neuron:40=+1")),
        ("learning-chip", "stuck-line:gpib.dio8=0"),
        *(("xor-boards", f) for f in ("stuck-neuron:4=-1", "stuck-synapse:4,2=0")),
    ],
)
def test_a_fault_that_begins_during_the_test_gets_no_other_part_blamed(board, fault):
    length_us = chipsim.selftest(board).hardware_seconds * 1e6
    found = []
    for share in np.arange(1, 16) / 16:
        result = chipsim.selftest(board, faults=f"{fault}@{int(share * length_us)}us")
        assert "began during the test" in result.warnings[-1]
        found += [name.partition("=")[0] for name in result.faults]
    assert set(found) == {fault.partition("=")[0]}


@pytest.mark.parametrize(
    ("board", "rule", "settings"),
    [
        ("learning-chip", "mean-field", FAST),
        ("learning-chip", "weight-perturbation", {}),
        ("cascade", "noise-gain", FAST),
        ("xor-boards", "weight-perturbation", {}),
        ("xor-boards", "mean-field", {}),
    ],
)
def test_a_trained_rig_keeps_its_weights_and_can_train_on(board, rule, settings):
    trained = chipsim.train("xor", board=board, rule=rule, settings=settings)
    assert trained.converged and trained.rig.selftest().passed
    after = trained.rig.train("xor", patterns=0)
    assert np.abs(np.subtract(after.weights, trained.weights)).max() < 0.05
    assert after.percent_correct > 95
    assert trained.rig.train("xor").converged


def test_a_run_that_a_broken_bus_ended_can_be_diagnosed():
    rig = chipsim.Rig(faults="stuck-line:gpib.nrfd=1@30ms")
    with pytest.raises(chipsim.BusError):
        rig.train("xor", patterns=500)
    assert rig.selftest().faults == ["stuck-line:gpib.nrfd=1"]


def test_a_node_that_nothing_can_drive_is_not_accused():
    result = chipsim.selftest(
        "learning-chip", settings={"chip.neurons": 2}, faults="stuck-neuron:0=+1"
    )
    assert result.faults == ["stuck-neuron:0=+1"]
    assert "not tested" in result.warnings[0] and "neuron 1" in result.warnings[0]


def test_the_command_exits_1_with_the_faults_and_the_time(command):
    healthy, broken = command("selftest --json"), command("selftest --fault open-node:40")
    assert (healthy.status, broken.status) == (0, 1)
    (result,) = healthy.lines
    assert (result["board"], result["passed"], result["faults"]) == ("cascade", True, [])
    assert result["hardware_seconds"] > 6 * 2016 * 150e-9  # each word crosses the bus six times
    assert "FAILED" in broken.out and "open-node:40" in broken.out and "hardware time" in broken.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--fault open-node:3@1s", "after the test's end"),
        ("--fault open-node:3@idle", "after the test's end"),
        ("--layers 40-40-40 --fault dead-chip:3_0", "not fitted"),
        ("--board xor-boards --fault open-node:0", "not fitted"),
    ],
)
def test_a_fault_out_of_the_tests_reach_is_reported(arguments, words, command):
    outcome = command(f"selftest {arguments}")
    assert outcome.status == 0 and words in outcome.out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--board software", "use a hardware board"),
        ("--set anneal.duration=10us", "no effect on a self-test"),
        ("--connect full", "--layers"),
        ("--board xor-boards --set adc.noise=9V", "lower the noise"),
        ("--board xor-boards --set capacitor.resistance=900kOhm", "lower capacitor.resistance"),
    ],
)
def test_a_self_test_that_could_tell_nothing_is_refused(arguments, words, command):
    outcome = command(f"selftest {arguments}")
    assert outcome.status == 2 and words in outcome.err
