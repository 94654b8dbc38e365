"""The exported netlist, run in ngspice, against the emulator's own trace."""

import re
import shutil
import subprocess

import numpy as np
import pytest

import chipsim
from chipsim.interop.spice import netlist as spice
from chipsim.interop.spice.check import emulate, errors, simulate

needs_ngspice = pytest.mark.skipif(not shutil.which("ngspice"), reason="ngspice is not installed")
LIMIT = 0.01  # of full scale, rms

BOARDS = {"board": "xor-boards", "patterns": 200}
LEAKY = {"refresh.period": "2ms", "capacitor.leakage": "10uA"}  # 2 V of droop
SPREAD = {"cascade.chips": 3, "cascade.placement": "spread"}
LONG_WIRES = SPREAD | {
    "wiring.delay": "500ns",
    "wiring.node_load": "100%",
    "anneal.duration": "10us",
    "chip.tick": "10ns",
}
CASES = {
    "chip": ("xor", {}),
    "chip 4-4-4": ("replication:4", {"patterns": 300}),
    "chip, noise-trained": ("parity:3", {"rule": "boltzmann", "patterns": 300}),
    "chip, 6 bits": ("xor", {"patterns": 500, "settings": {"chip.weight_bits": 6}}),
    "chip, one way": (
        "xor",
        {
            "board": "learning-chip",
            "rule": "weight-perturbation",
            "patterns": 40,
            "settings": {"chip.tick": "20ns"},
        },
    ),
    "chip, faults": (
        "xor",
        {"patterns": 500, "faults": ["stuck-neuron:2=+1", "open-node:3", "stuck-synapse:6,4=-15"]},
    ),
    "cascade": ("xor", {"board": "cascade", "settings": SPREAD}),
    "cascade, long wires": ("xor", {"board": "cascade", "patterns": 500, "settings": LONG_WIRES}),
    "boards": ("xor", BOARDS),
    "boards, leaky": ("xor", BOARDS | {"settings": LEAKY}),
    "boards, no refresh": (
        "xor",
        BOARDS | {"settings": {"refresh.period": "off", "capacitor.leakage": "10nA"}},
    ),
    "boards, slow slew": ("xor", BOARDS | {"settings": {"neuron.slew": "0.2V/us"}}),
    "boards, recurrent": ("xor", BOARDS | {"connect": "recurrent", "settings": LEAKY}),
    "boards, annealed": ("xor", BOARDS | {"rule": "noise-gain", "settings": {"solver.steps": 8}}),
    "boards, Elman": ("delayed-xor", BOARDS | {"patterns": 20}),
    "boards, faults": (
        "xor",
        BOARDS
        | {"faults": ["stuck-neuron:2=-1", "stuck-synapse:3,0=7", "leaky-capacitor:4,3=100nA"]},
    ),
}


def bench_of(case, die=0):
    task, options = CASES[case]
    return spice.bench(chipsim.train(task, seed=die, die=die, **options), row=die + 1)


@needs_ngspice
@pytest.mark.parametrize("die", [0, 1])
@pytest.mark.parametrize("case", CASES)
def test_node_voltages_agree_with_ngspice(case, die):
    bench = bench_of(case, die)
    found = errors(bench, emulate(bench), simulate(bench.netlist))
    assert all(error is None or error < LIMIT for error in found), found
    assert (found.refresh is not None) == (case.startswith("boards") and "no refresh" not in case)


@needs_ngspice
@pytest.mark.parametrize(
    ("case", "pattern", "replacement", "figure"),
    [
        ("chip", r"(Xw6_3 .*weight=)\S+", r"\g<1>-9", "settling"),
        ("chip", r"settling_time=\S+", "settling_time=2u", "settling"),
        ("cascade, long wires", r"wiring_delay=\S+", "wiring_delay=20n", "settling"),
        ("cascade, long wires", r"wiring=2", "wiring=0", "settling"),
        ("boards", r"settling_time=\S+", "settling_time=15u", "settling"),
        ("boards", r"(Xhold_w4_2 .*start=)\S+", r"\g<1>3", "settling"),
        ("boards, leaky", r"hold_r=\S+", "hold_r=1k", "refresh"),
        ("boards, leaky", r"hold_c=\S+", "hold_c=20n", "droop"),
    ],
)
def test_a_changed_weight_or_time_constant_is_noticed(case, pattern, replacement, figure):
    bench = bench_of(case)
    changed, count = re.subn(pattern, replacement, bench.netlist)
    assert count
    assert getattr(errors(bench, emulate(bench), simulate(changed)), figure) > LIMIT


@needs_ngspice
def test_the_netlist_has_the_glitches_that_the_seed_gives():
    result = chipsim.train("xor", board="xor-boards", patterns=0, settings={"refresh.glitch": "3V"})
    bench = spice.bench(result)
    emulated, quiet = emulate(bench), bench.netlist.replace("-V(select)*V(kick)", "")
    assert errors(bench, emulated, simulate(bench.netlist)).refresh < LIMIT
    assert errors(bench, emulated, simulate(quiet)).refresh > LIMIT


@needs_ngspice
def test_a_short_anneal_comes_closer_to_ngspice_as_the_tick_shrinks():
    weights = chipsim.train("parity:4", patterns=500).weights

    def error(tick):
        rig = chipsim.Rig(settings={"anneal.duration": "10us", "chip.tick": tick})
        rig.write_weights(weights)
        rig.load("parity:4")
        bench = spice.bench(rig)
        return errors(bench, emulate(bench), simulate(bench.netlist)).settling

    assert error("10ns") < min(error("100ns") / 3, LIMIT)


@needs_ngspice
@pytest.mark.parametrize(("board", "middle_v"), [("learning-chip", 2.5), ("xor-boards", 0)])
def test_plain_ngspice_prints_the_answer_to_each_row(command, board, middle_v):
    assert command(f"train xor --board {board} --save xor.ckpt").status == 0
    answers = []
    for row in range(4):
        made = command(f"export spice --board {board} --load xor.ckpt --patterns 0 --row {row}")
        run = subprocess.run(
            ["ngspice", "-b"], input=made.out, capture_output=True, text=True, check=True
        )
        assert not re.search("warning|error", run.stdout + run.stderr, re.I)
        answers.append(float(re.findall(r"^\d+\t\S+\t(\S+)", run.stdout, re.M)[-1]) > middle_v)
    assert answers == [False, True, True, False]


def test_the_netlist_has_the_weights_and_the_dies_mismatch():
    def synapses(**options):
        result = chipsim.train("parity:4", patterns=100, **options)
        found = re.findall(
            r"^Xw(\d+)_(\d+) .* weight=(\S+) gain=(\S+)", chipsim.export_spice(result), re.M
        )
        weights = np.zeros_like(result.weights)
        for i, j, weight, _ in found:
            weights[int(i), int(j)] = int(weight)
        assert weights.tolist() == result.weights
        return np.array([float(gain) for *_, gain in found])

    assert (synapses(without="mismatch") == 1).all()
    assert synapses(die=1).std() == pytest.approx(0.05, rel=0.3)
    assert (synapses(die=1) != synapses(die=2)).all()


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards"])
def test_exporting_leaves_the_machine_as_it_was(board, folder):
    exported, alone = (chipsim.train("xor", board=board, patterns=30).rig for _ in range(2))
    assert chipsim.export_spice(exported, "xor.cir") == (folder / "xor.cir").read_text()
    assert exported.train("xor", patterns=30).weights == alone.train("xor", patterns=30).weights
    assert exported.now == alone.now


def test_labels_and_file_names_stay_comments(command, folder):
    name = "é\n.include other\\\\\n.csv"
    (folder / name).write_text('x,kind\n0,.control\n1,"b\\\\"\n2,c\n')
    assert command(["export", "spice", name, "--patterns", "0", "--output", "out.cir"]).status == 0
    lines = (folder / "out.cir").read_text(encoding="ascii").splitlines()
    theirs = [line for line in lines if re.search(r"\.include|\.control|\\", line)]
    assert len(theirs) == 3
    assert all(line.startswith("* ") and not line.endswith("\\") for line in theirs)


def test_a_fault_at_idle_is_in_the_netlist(command):
    netlist = command("export spice --patterns 5 --fault stuck-neuron:3=+1@idle").out
    assert "Vstuck3 out3 0 5\n" in netlist


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("--board software", "no circuit"),
        ("--rule backprop", "no circuit"),
        ("--row 4", "0 to 3"),
        ("--board xor-boards --set capacitor.acquisition_time=5ns", "at least 100ns"),
        ("--fault stuck-neuron:3=+1@1h", "would not be in the netlist"),
        ("--set anneal.duration=10us@1h", "would not be in the netlist"),
    ],
)
def test_what_a_netlist_cannot_show_is_refused(command, folder, arguments, words):
    (folder / "old.cir").write_text("kept")
    outcome = command(f"export spice --patterns 1 --output old.cir {arguments}")
    assert (outcome.status, outcome.out) == (2, "")
    assert words in outcome.err
    assert (folder / "old.cir").read_text() == "kept"


def test_a_rig_with_no_task_or_a_broken_bus_is_refused():
    rig = chipsim.Rig("cascade")
    with pytest.raises(chipsim.SpecError, match=r"rig\.load"):
        chipsim.export_spice(rig)
    rig.load("xor")
    rig.inject("dead-chip:0")
    with pytest.raises(chipsim.SpecError, match="breaks the bus"):
        chipsim.export_spice(rig)
