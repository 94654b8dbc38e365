"""Traces of the machine, as pywellen reads them."""

import signal
import subprocess
import sys
import time

import numpy as np
import pytest
from support import FAST, symmetric
from waves import Waves

import chipsim

OUTPUT = 6  # of XOR's 2-4-1


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    path = tmp_path_factory.mktemp("waves") / "xor.vcd"
    settings = FAST | {"generator.burst": 5}
    result = chipsim.train("xor", patterns=12, settings=settings, trace=path, trace_patterns=":")
    return result, Waves(path)


@pytest.fixture
def waves(run):
    return run[1]


def test_steps_run_from_1_to_8_for_each_pattern(waves):
    assert [step for _, step in waves.changes["controller.step"] if step] == [*range(1, 9)] * 12


def test_the_output_is_clamped_only_from_step_6_until_the_next_step_1(waves):
    clamp = f"chip0.clamp{OUTPUT}"
    assert waves.changes[clamp][0][1] == 0
    assert waves.becomes(clamp, 1) == waves.becomes("controller.step", 6)
    assert waves.becomes(clamp, 0) == waves.becomes("controller.step", 1)[1:]


def test_the_teacher_holds_the_output_at_the_xor_of_the_inputs(waves):
    for time_ns in waves.becomes("controller.step", 7):
        one, other, output = (waves.at(f"chip0.neuron{n}", time_ns) for n in (0, 1, OUTPUT))
        assert {one, other} <= {0, 5}
        assert output == (5 if one != other else 0)


def test_the_latches_strobe_in_steps_4_and_7(waves):
    for latch, step in [("chip0.student_latch", 4), ("chip0.teacher_latch", 7)]:
        assert waves.becomes(latch, 1) == waves.becomes("controller.step", step)
        assert waves.becomes(latch, 0) == waves.becomes("controller.step", step + 1)


def test_weights_change_only_in_step_8_and_end_as_reported(run):
    result, waves = run
    first_ns, adjusted = waves.becomes("controller.step", 1)[0], set()
    for i, j in np.argwhere(np.tril(result.weights)):
        changes = waves.changes[f"chip0.w{i}_{j}"]
        assert changes[-1][1] == result.weights[i][j] % 2**32
        adjusted |= {time_ns for time_ns, _ in changes if time_ns >= first_ns}
    assert adjusted
    assert adjusted <= set(waves.becomes("controller.step", 8))


def test_the_times_in_the_file_are_the_reported_ones(run):
    result, waves = run
    times_ns, steps = np.array(waves.changes["controller.step"]).T
    spent_s = np.bincount(steps[:-1], np.diff(times_ns)) / 1e9
    accounts = result.hardware_seconds_by_step
    assert spent_s[1:] == pytest.approx([accounts[step] for step in "12345678"])
    assert spent_s[0] == pytest.approx(accounts["setup"] + accounts["bus"])
    assert times_ns[-1] / 1e9 == result.hardware_seconds == result.trace["end_seconds"]


def test_every_byte_has_a_three_wire_handshake(waves):
    order = [("dav", 1), ("nrfd", 1), ("ndac", 0), ("dav", 0), ("ndac", 1), ("nrfd", 0)]
    edges_ns = np.array([waves.becomes(f"gpib.{line}", level) for line, level in order]).T
    assert len(edges_ns) > 1000
    assert (np.diff(edges_ns.ravel()) > 0).all()
    data_ns = np.array([time_ns for time_ns, _ in waves.changes["gpib.dio"]])
    before, after = (
        np.searchsorted(data_ns, t, "right") for t in (edges_ns[:, 0] - 500, edges_ns[:, 3])
    )
    assert (before == after).all()  # the data is steady from 500 ns before DAV until its end


def test_the_generator_asks_for_service_after_each_whole_burst(waves):
    ends_ns = [time_ns + 100 for time_ns in waves.becomes("controller.step", 8)]
    assert waves.becomes("gpib.srq", 1) == [ends_ns[4], ends_ns[9]]


def test_the_bus_carries_the_documented_bytes(folder):
    rig = chipsim.Rig()
    weights = symmetric(3, {(1, 0): -5})
    weights[2, 0] = 15
    with rig.trace("bus.vcd", signals="gpib.*"):
        rig.write_weights(weights, connected=weights != 0)
        rig.clamp({0: 1, 1: -1})
        rig.read_states()
    synapses, clamps, request, reply = Waves("bus.vcd").messages()
    assert synapses == ("3f 40 21", "01 00 00 00 01 05 02 0f 07 00")
    assert clamps == ("3f 40 21", "02 00 00 00 01 7f 01 81")
    assert request == ("3f 40 23", "a1 00 00 00 00 00 20")
    assert reply[0] == "3f 43 20"
    assert reply[1].startswith("7f 80 7f")
    assert len(reply[1].split()) == 32


@pytest.mark.parametrize(("window", "first", "end"), [(None, 0, 8), ("20:23", 20, 23)])
def test_a_window_holds_only_its_patterns(folder, window, first, end):
    result = chipsim.train("xor", patterns=30, settings=FAST, trace="t.vcd", trace_patterns=window)
    waves = Waves("t.vcd")
    annealing_ns = waves.becomes("controller.step", 3)
    assert [waves.at("controller.pattern", t) for t in annealing_ns] == [*range(first, end)]
    assert result.trace["patterns"] == [first, end]


def test_signals_are_chosen_by_glob(command):
    command("train xor --patterns 2 --trace t.vcd --signals chip0.neuron[01],*.gain")
    assert set(Waves("t.vcd").changes) == {"chip0.neuron0", "chip0.neuron1", "chip0.gain"}


def test_a_learning_chips_weight_is_found_by_its_neurons_in_either_order(command):
    run = "train xor --layers 2-40-1 --patterns 2 --trace t.vcd --signals chip0.w0_2,chip1_0.w0_2"
    assert command(run).status == 0
    assert set(Waves("t.vcd").changes) == {"chip0.w2_0", "chip1_0.w0_2"}
    assert command("plot t.vcd --signals chip0.w0_2").status == 0


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_ctrl_c_ends_with_status_130_and_a_readable_trace(folder):
    arguments = "-m chipsim train xor --patterns 1000000000 --trace t.vcd --trace-patterns :"
    with subprocess.Popen(
        [sys.executable, *arguments.split()],
        stderr=subprocess.PIPE,
        text=True,
        # A shell that runs the tests in the background has them ignore the signal.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            while sum(path.stat().st_size for path in folder.iterdir()) < 1_000_000:
                assert process.poll() is None
                time.sleep(0.01)
            process.send_signal(signal.SIGINT)
            _, errors = process.communicate(timeout=120)
        finally:
            process.kill()
    assert process.returncode == 130
    assert "Traceback" not in errors
    assert {path.name for path in folder.iterdir()} == {"t.vcd", "t.gtkw", "chipsim-steps.txt"}
    steps = [step for _, step in Waves("t.vcd").changes["controller.step"] if step]
    assert len(steps) > 8
    assert steps == [k % 8 + 1 for k in range(len(steps))]
