"""`chipsim train`: what it prints, and what it refuses."""

import contextlib
import json
import os
import subprocess
import sys

import pytest

import chipsim

KEYS = """task board rule layers connect seed die patterns stopped_by converged percent_correct
test_percent_correct hamming_error mean_square_error hardware_seconds hardware_seconds_by_step
wall_seconds weights placement curve retention warnings"""


def test_the_summary_names_the_run_and_gives_its_figures(command):
    status, out, _ = command("train xor --trace xor.vcd")
    assert status == 0
    assert out.startswith("xor on learning-chip: mean-field, layers 2-4-1, direct, seed 0, die 0\n")
    for label in (
        "100.0%",
        "Hamming error",
        "weights at limit",
        "3 anneal",
        "wall time",
        "xor.vcd",
    ):
        assert label in out


def test_json_is_a_line_for_each_run_with_what_python_returns(command):
    lines = command("train xor --patterns 50 --seed 7 --runs 2 --json").lines
    assert [line["seed"] for line in lines] == [7, 8]
    result = chipsim.train("xor", patterns=50, seed=8)
    for key in set(KEYS.split()) - {"wall_seconds"}:
        assert lines[1][key] == getattr(result, key)
    assert "weights" not in command("train xor --patterns 1 --json --no-weights").lines[0]


def test_each_run_writes_its_own_trace(command, folder):
    command("train xor --patterns 1 --runs 2 --trace run{seed}.vcd")
    assert sorted(path.name for path in folder.glob("*.vcd")) == ["run0.vcd", "run1.vcd"]


def test_a_long_run_keeps_at_most_1000_points_of_its_curve():
    curve = chipsim.train("xor", patterns=40_000, settings={"anneal.duration": "2us"}).curve
    assert 500 <= len(curve) <= 1000
    assert curve[-1]["patterns"] == 40_000


def test_inputs_beyond_the_range_saturate_and_are_counted(command, folder):
    # The mean is 0 and the deviation 4.5, so only +-10 are beyond 1.5 deviations.
    values = [-10, -1, -1, 0, 0, 0, 0, 1, 1, 10]
    (folder / "data.csv").write_text("x,y\n" + "".join(f"{x},{int(x > 0)}\n" for x in values))
    assert "2 of 10 input values in data.csv" in command("train data.csv --patterns 10").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("replication:8 --layers 8-16-8", ["33 neurons", "32"]),
        ("xor --set aneal.duration=10us", ["'aneal.duration'", "did you mean 'anneal.duration'"]),
        ("xor --set anneal.duration=10", ["no unit", "10us"]),
        ("xor --duration 5", ["no unit"]),
        ("xor --set anneal.duration=10.05us", ["between ticks", "10us or 10.1us"]),
        ("xor --duration 150ns", ["between ticks"]),
        ("xor --set chip.weight_bits=9", ["9", "from 1 to 8"]),
        ("xor --set chip.weight_bits=2.5", ["2.5", "whole number"]),
        ("xor --set rule.initial_weight=16", ["16", "15"]),
        ("xor --set anneal.duration", ["KEY=VALUE"]),
        ("xor --set anneal.noise=1uA", ["no effect under mean-field"]),
        ("xor --without mismatch --set mismatch.synapse_gain=1%", ["switched off"]),
        ("xor --without mismach", ["did you mean 'mismatch'"]),
        ("xor --rule boltzman", ["did you mean 'boltzmann'"]),
        ("xor --connect ful", ["did you mean 'full'"]),
        ("xor --layers 3-4-1", ["2 inputs", "2-4-1"]),
        ("xor --patterns -1", ["-1", "whole number"]),
        ("xor --runs 2 --trace t.vcd", ["{seed}"]),
        ("xor --trace t.txt", [".vcd"]),
        ("xor --trace gone/t.vcd", ["no folder"]),
        ("xor --trace t.vcd --trace-patterns 9:3", ["A below B"]),
        ("xor --trace t.vcd --signals chop0.*", ["no signal matches"]),
        ("xor --board software --trace t.vcd", ["software has no signals"]),
        ("xor --board software --duration 1s", ["no hardware time"]),
        ("bad.csv", ["bad.csv, line 3, column 2", "'oops'"]),
    ],
)
def test_bad_input_gets_one_message_and_status_2(command, folder, arguments, words):
    (folder / "bad.csv").write_text("a,b,y\n1,2,0\n3,oops,1\n5,6,0\n7,8,1\n")
    board = [] if "--board" in arguments else ["--board", "learning-chip"]
    status, out, err = command(["train", *arguments.split(), *board])
    assert (status, out) == (2, "")
    (message,) = [line for line in err.splitlines() if not line.startswith("compiling")]
    assert message.startswith("error: ")
    for word in words:
        assert word in message
    assert [path.name for path in folder.iterdir()] == ["bad.csv"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_shows_a_progress_bar_that_stays_out_of_the_json():
    screen, terminal = os.openpty()
    arguments = [sys.executable, "-m", "chipsim", "train", "xor", "--patterns", "300", "--json"]
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        arguments, stdout=subprocess.PIPE, stderr=terminal, env=environment
    ) as process:
        os.close(terminal)
        shown = b""
        with os.fdopen(screen, "rb", buffering=0) as reader, contextlib.suppress(OSError):
            while text := reader.read(4096):  # Linux raises an error at the end
                shown += text
        assert json.loads(process.stdout.read())["patterns"] == 300
    assert b"300 patterns" in shown


def test_runs_as_a_keyword_gives_what_the_option_gives(command, folder):
    results = chipsim.train("xor", runs=2, seed=5, patterns=9, save="r{seed}.ckpt")
    lines = command("train xor --runs 2 --seed 5 --patterns 9 --json").lines
    assert [result.weights for result in results] == [line["weights"] for line in lines]
    assert sorted(path.name for path in folder.iterdir()) == ["r5.ckpt", "r6.ckpt"]


def test_idle_times_given_one_by_one_are_all_scored(command):
    (line,) = command("train xor --patterns 1 --idle 1s,2s --idle 3s --json").lines
    assert [later["idle_seconds"] for later in line["retention"]] == [1, 2, 3]
    assert chipsim.repeat(line).retention == line["retention"]


def test_a_trace_is_drawn_in_the_file_that_plot_names(command, folder):
    command("train xor --patterns 1 --trace t.vcd --signals controller.step")
    assert command("plot t.vcd --plot t.svg").status == 0
    assert "<svg" in (folder / "t.svg").read_text()


def test_help_loads_no_numerical_library():
    command = [sys.executable, "-X", "importtime", "-m", "chipsim", "--help"]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in log.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"numpy", "numba", "pydantic", "matplotlib"}
