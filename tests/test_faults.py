"""Injected faults: what each does, when, and what the user is told."""

import contextlib

import numpy as np
import pytest
from support import FAST, symmetric, value_at

import chipsim
from chipsim.bus import registers

LINES = [
    *(f"vme.{name}" for name in [*(f"d{n}" for n in range(16)), "dtack"]),
    *(f"gpib.{name}" for name in [*(f"dio{n}" for n in range(1, 9)), "dav", "nrfd", "ndac"]),
]
TWO_CHIPS = "xor --board cascade --layers 2-33-1 --set anneal.duration=10us"


def driven(board, source, target, faults=()):
    """Return a rig in which a clamped neuron pulls another one high."""
    rig = chipsim.Rig(board, faults=faults)
    weights = symmetric(max(source, target) + 1, {(target, source): 10})
    rig.write_weights(np.tril(weights) if board == "xor-boards" else weights)
    rig.clamp({source: +1})
    rig.wait("1ms")
    return rig


LINKS = [("learning-chip", 0, 2), ("cascade", 0, 40), ("xor-boards", 0, 2)]


@pytest.mark.parametrize(("board", "source", "target"), LINKS)
def test_a_stuck_neuron_ignores_its_node_and_its_clamp(board, source, target):
    rig = driven(board, source, target, f"stuck-neuron:{target}=-0.5")
    assert rig.read_states()[target] == pytest.approx(-0.5, abs=0.03)
    rig.clamp({target: +1})
    assert rig.read_states()[target] == pytest.approx(-0.5, abs=0.03)


@pytest.mark.parametrize(("board", "source", "target"), LINKS)
def test_an_open_node_leaves_a_neuron_as_if_it_had_no_weights(board, source, target):
    rig, bare = driven(board, source, target), chipsim.Rig(board)
    assert rig.read_states()[target] > 0.95
    rig.inject(f"open-node:{target}")
    rig.wait("1ms")
    bare.wait("1ms")
    assert rig.read_states()[target] == pytest.approx(bare.read_states()[target], abs=0.04)


@pytest.mark.parametrize(("board", "source", "target"), LINKS)
def test_a_stuck_synapse_ignores_writes_and_drives_its_own_weight(board, source, target):
    rig = driven(board, source, target, f"stuck-synapse:{target},{source}=-9")
    assert rig.read_weights()[target, source] == pytest.approx(-9, abs=0.05)
    assert rig.read_states()[target] < -0.95


def test_a_stuck_synapse_does_not_learn():
    result = chipsim.train("xor", patterns=500, settings=FAST, faults="stuck-synapse:2,6=3")
    assert result.weights[6][2] == result.weights[2][6] == 3


def test_a_leaky_capacitor_droops_by_charge_over_capacitance_from_its_time_on():
    rig = chipsim.Rig(
        "xor-boards", settings={"refresh.period": "off"}, faults="leaky-capacitor:2,0=10nA@1s"
    )
    rig.write_weights([[0, 0, 0], [0, 0, 0], [5, 5, 0]])
    rig.wait("3s")
    assert rig.probe("synapses.w2_0") == pytest.approx(3, abs=0.04)  # 10 nA * 2 s / 10 nF
    assert rig.probe("synapses.w2_1") == pytest.approx(5, abs=0.06)


@pytest.mark.parametrize(("chip", "target"), [("0", 5), ("0", 40), ("1_0", 40)])
def test_a_dead_chip_drives_no_current(chip, target):
    rig, bare = driven("cascade", 0, target), chipsim.Rig("cascade")
    node = f"chip{target // 32}.node{target % 32}"
    assert rig.probe(node) > 30e-6
    rig.inject(f"dead-chip:{chip}")
    rig.wait("1ms")
    assert rig.probe(node) == pytest.approx(bare.probe(node), abs=1e-9)  # its offset alone


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("xor --fault dead-chip:0", "chip0 does not answer at GPIB address 1"),
        ("xor --fault dead-chip:0@20ms", "chip0 does not answer at GPIB address 1"),
        (f"{TWO_CHIPS} --fault dead-chip:1", "chip1 does not answer at VME address 0x2002"),
        (f"{TWO_CHIPS} --fault dead-chip:1_0@2ms", "chip1_0 does not answer at VME address 0x2001"),
        (f"{TWO_CHIPS} --fault dead-chip:1@idle --idle 1s", "chip1 does not answer"),
        (
            "xor --board learning-chip --rule weight-perturbation --fault dead-chip:0@50ms",
            "chip0 does not answer",
        ),
    ],
)
def test_a_dead_chip_ends_a_run_with_status_3_and_a_whole_trace(arguments, named, command):
    outcome = command(f"train {arguments} --patterns 300 --json --trace t.vcd")
    assert outcome.status == 3
    assert named in outcome.lines[0]["error"] and named in outcome.err
    assert chipsim.read_trace("t.vcd")["controller.step"][0].size


@pytest.mark.parametrize(("bus", "line"), [("gpib", "gpib.srq"), ("vme", "vme.irq")])
def test_a_single_chip_that_dies_asks_for_service_and_gets_no_further_burst(bus, line, folder):
    given = {"bus.kind": bus, "generator.burst": 100}
    rig = chipsim.Rig(settings=given)
    rig.train("xor", patterns=150)
    died_s = rig.now
    with pytest.raises(chipsim.BusError, match="chip0 does not"), rig.trace("t.vcd", line):
        rig.inject("dead-chip:0")
        rig.train("xor", patterns=1000)
    assert rig.machine.patterns == 200
    times_s, levels = chipsim.read_trace("t.vcd")[line]
    assert (times_s[-1], levels[-1]) == (pytest.approx(died_s), 1)


@pytest.mark.parametrize(
    ("fault", "berr"),
    [("dead-chip:0", 1), ("stuck-line:vme.dtack=0", 1), ("stuck-line:vme.dtack=1", 0)],
)
def test_berr_ends_a_vme_cycle_unless_none_could_begin(fault, berr, folder):
    rig = chipsim.Rig("cascade", faults=fault)
    with pytest.raises(chipsim.BusError, match="0x2000"), rig.trace("t.vcd", signals="vme.*"):
        rig.read_weights()
    trace = chipsim.read_trace("t.vcd")
    assert trace["vme.berr"][1].max() == trace["vme.ds"][1].max() == berr
    assert 64e-6 < rig.now < 70e-6


@pytest.mark.parametrize(
    ("board", "fault", "signal", "level"),
    [
        ("learning-chip", "stuck-neuron:6=+0.5", "chip0.neuron6", 3.75),
        ("learning-chip", "stuck-synapse:6,2=-15", "chip0.w6_2", -15),
        ("xor-boards", "stuck-neuron:2=+0.5", "neurons.out2", 5),
        ("xor-boards", "stuck-synapse:2,0=7.5", "synapses.w2_0", 7.5),
        ("cascade", "stuck-line:vme.d15=1", "vme.d15", 1),
    ],
)
def test_a_timed_fault_shows_in_a_trace_at_its_time(board, fault, signal, level, folder):
    with contextlib.suppress(chipsim.BusError):
        chipsim.train(
            "xor",
            board=board,
            faults=f"{fault}@12.3457ms",
            duration="14ms",
            trace="t.vcd",
            trace_time="12ms:13ms",
            signals=signal,
        )
    before, *after = value_at(
        chipsim.read_trace("t.vcd")[signal], [12.3456e-3, 12.3457e-3, 12.9e-3]
    )
    assert before != pytest.approx(level)
    assert after == pytest.approx([level, level])


@pytest.mark.parametrize(("board", "output"), [("learning-chip", 6), ("xor-boards", 4)])
def test_a_fault_at_idle_spares_the_training_and_spoils_the_retention(board, output):
    result = chipsim.train("xor", board=board, faults=f"stuck-neuron:{output}=+1@idle", idle="1s")
    assert result.weights == chipsim.train("xor", board=board).weights
    assert (result.percent_correct, result.retention[0]["percent_correct"]) == (100, 50)
    assert result.warnings == result.rig.train("xor", patterns=0).warnings == []


@pytest.mark.parametrize(
    ("board", "output", "change"),
    [
        ("learning-chip", 6, {"mismatch.synapse_gain": "6%"}),
        ("xor-boards", 4, {"capacitor.leakage": "90pA"}),
    ],
)
@pytest.mark.parametrize("fault", ["open-node:{}", "stuck-neuron:{}=-1"])
def test_a_fault_outlasts_new_settings_and_reaches_the_scored_copy(board, output, change, fault):
    rig = chipsim.train("xor", board=board).rig
    assert rig.score("xor").percent_correct == 100
    rig.inject(fault.format(output))
    rig.set(change)
    assert rig.score("xor").percent_correct < 65


def test_a_leak_outlasts_new_settings():
    rig = chipsim.Rig("xor-boards", faults="leaky-capacitor:2,0=10nA")
    rig.set({"refresh.period": "off", "capacitor.capacitance": "20nF"})
    for _ in range(3):
        rig.write_weights([[0, 0, 0], [0, 0, 0], [5, 0, 0]])
    rig.wait("2s")
    assert rig.probe("synapses.w2_0") == pytest.approx(4, abs=0.02)


@pytest.mark.parametrize(
    ("board", "fault", "words"),
    [
        ("learning-chip", "stuck-neuron:20=+1", "does not use"),
        ("learning-chip", "stuck-synapse:1,0=3", "does not use"),
        ("learning-chip", "open-node:0", "does not use"),
        ("learning-chip", "open-node:6@1d", "after the run's end"),
        ("learning-chip", "open-node:6@idle", "after the run's end"),
        ("cascade", "dead-chip:1", "does not use"),
        ("xor-boards", "open-node:1", "does not use"),
        ("xor-boards", "leaky-capacitor:2,0=1uA@1h", "after the run's end"),
    ],
)
def test_a_fault_that_cannot_matter_is_reported_and_changes_nothing(board, fault, words):
    options = {
        "board": board,
        "patterns": 40,
        "settings": {"cascade.chips": 2} if board == "cascade" else {},
    }
    result = chipsim.train("xor", faults=fault, **options)
    (warning,) = result.warnings
    assert fault in warning and words in warning
    assert result.weights == chipsim.train("xor", **options).weights


@pytest.mark.parametrize(
    ("board", "fault", "words"),
    [
        ("cascade", "dead-chop:1", "did you mean 'dead-chip'"),
        ("cascade", "dead-chip", "like dead-chip:1"),
        ("cascade", "dead-chip:x", "3_1"),
        ("cascade", "dead-chip:7", "raise cascade.chips"),
        ("cascade", "stuck-neuron:3", "like stuck-neuron:3=+1"),
        ("cascade", "stuck-neuron:3=2", "from -1 to 1"),
        ("cascade", "stuck-synapse:1,2=16", "from -15 to 15"),
        ("cascade", "stuck-synapse:1,1=3", "names no synapse"),
        ("cascade", "stuck-line:gpib.dav=0", "vme.d0 to vme.d15"),
        ("cascade", "stuck-line:vme.d3=2", "from 0 to 1"),
        ("cascade", "open-node:3@5", "no unit"),
        ("cascade", "open-node:3@150ns", "between ticks"),
        ("learning-chip", "open-node:32", "0 to 31"),
        ("learning-chip", "leaky-capacitor:2,0=1uA", "no meaning on learning-chip"),
        ("xor-boards", "leaky-capacitor:0,2=1uA", "from neuron J to neuron I"),
        ("xor-boards", "leaky-capacitor:2,0=1", "no unit"),
        ("xor-boards", "stuck-synapse:2,0=11V", "-10V to 10V"),
        ("software", "open-node:3", "use a hardware board"),
    ],
)
def test_a_bad_fault_is_refused_with_the_fix(board, fault, words, command):
    outcome = command(f"train xor --board {board} --fault {fault}")
    assert outcome.status == 2 and words in outcome.err


def test_a_fault_cannot_be_injected_in_the_past():
    rig = chipsim.Rig()
    rig.wait("2ms")
    with pytest.raises(chipsim.SpecError, match="already 2ms"):
        rig.inject("open-node:3@1ms")


def test_a_stuck_data_line_forces_its_bit_of_every_word():
    rig = chipsim.Rig("cascade", faults="stuck-line:vme.d1=0")
    rig.write_weights(symmetric(3, {(1, 0): 7, (2, 0): -2, (2, 1): 5}))
    assert (rig.read_weights()[:3, :3] == symmetric(3, {(1, 0): 5, (2, 1): 5})).all()


@pytest.mark.parametrize("line", LINES)
def test_training_over_any_stuck_line_ends_in_a_result_or_a_bus_error(line, command):
    bus, _, name = line.partition(".")
    fast, when = " --set anneal.duration=10us", "@9ms" if bus == "gpib" else "@300us"
    for level, rest in [
        (0, fast),
        (1, fast),
        (0, when + fast),
        (1, f"{when} --rule weight-perturbation"),
    ]:
        outcome = command(
            f"train xor --board learning-chip --set bus.kind={bus} --patterns 30 --json "
            f"--fault stuck-line:{line}={level}{rest}"
        )
        assert outcome.status in ((3,) if name in ("dtack", "dav", "nrfd", "ndac") else (0, 3))
        assert ("error" if outcome.status else "percent_correct") in outcome.lines[0]


@pytest.mark.parametrize("bit", range(16))
def test_a_garbled_program_does_not_play_through_a_long_wait(bit):
    rig = chipsim.Rig("cascade", faults=f"stuck-line:vme.d{bit}=1")
    rig.anneal("noise-gain")
    rig.wait("1d")
    assert rig.probe("controller.step") == 0


@pytest.mark.parametrize("seed", range(20))
def test_random_words_in_every_register_leave_the_states_within_the_supply(seed, folder):
    random = np.random.default_rng(seed)
    words_by_register = {
        ("chip1", registers.SYNAPSES): 496,
        ("chip1_0", registers.SYNAPSES): 1024,
        ("chip0", registers.CLAMPS): 32,
        ("generator", registers.CHANNELS): 64,
        ("generator", registers.PATTERNS): 4096,
        ("generator", registers.PLAYLIST): 1024,
        ("generator", registers.PROGRAM): 16,
        **{
            ("generator", getattr(registers, name)): 1
            for name in ("FORMAT", "COUNTERS", "STATUS", "PLAY")
        },
    }

    def babble(driver):
        for choice in random.integers(len(words_by_register), size=60):
            (device, register), words = list(words_by_register.items())[choice]
            data = bytearray(random.bytes(words * register.word.size))
            if register is registers.PROGRAM:  # short, or the first would be the only one played
                for start in range(0, len(data), register.word.size):
                    data[start] &= 0x7F
                    data[start + 5 : start + 9] = bytes([0, 0, 0, data[start + 8] & 3])
            elif register is registers.PLAY and random.random() < 0.8:
                data[0], data[1] = 0, data[1] & 0x83
            yield from driver.bus.write(device, register, bytes(data))

    settings = {"bus.kind": ("vme", "gpib")[seed % 2], "bus.latency": "2us"}
    rig = chipsim.Rig("cascade", settings=settings)
    with rig.trace("t.vcd", signals=["controller.*", "chip1.neuron1", "chip0.gain"]):
        rig.run(babble)
    volts = np.array([rig.probe(name) for name in rig.signals("chip?.neuron*")])
    assert ((volts >= 0) & (volts <= 5)).all()
    assert np.abs(rig.read_weights()).max() <= 15
