"""Saving, resuming and loading."""

import json
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from support import FAST

import chipsim
from chipsim.sim import checkpoint, training

MACHINES = {
    "chip": dict(task="replication:4", rule="boltzmann", settings=FAST),
    "cascade": dict(task="replication:4", layers="4-40-4", rule="noise-gain", settings=FAST),
    "boards": dict(task="xor", board="xor-boards"),
    "boards, batch": dict(
        task="xor", rule="parallel-perturbation", settings={"rule.mode": "batch"}
    ),
    "boards, annealed": dict(task="xor", board="xor-boards", rule="boltzmann"),
    "chip, perturbed": dict(task="xor", board="learning-chip", rule="parallel-perturbation"),
    "software, annealed": dict(task="xor", board="software", rule="boltzmann"),
    "software, momentum": dict(task="xor", rule="backprop"),
    "chip, changing": dict(
        task="xor",
        settings={"anneal.duration": ["10us", "20us@20ms", "30us@70ms"]},
        faults=["stuck-synapse:2,0=3@25ms", "open-node:3@80ms"],
    ),
    "boards, changing": dict(
        task="xor",
        board="xor-boards",
        settings={"refresh.period": ["5ms@1s", "off@4s"]},
        faults=["leaky-capacitor:2,0=1nA@0.5s", "stuck-synapse:3,0=1@5s"],
    ),
}


def outcome(result):
    return {key: value for key, value in result.as_dict().items() if key != "wall_seconds"}


@pytest.mark.parametrize("name", MACHINES)
def test_resuming_gives_the_same_bits_and_hardware_time(name, tmp_path):
    options, path = MACHINES[name], tmp_path / "run.ckpt"
    whole = chipsim.train(**options, seed=3, die=2, patterns=3000)
    chipsim.train(**options, seed=3, die=2, patterns=1234, save=path)
    assert outcome(chipsim.train(options["task"], resume=path, patterns=3000)) == outcome(whole)
    repeated = chipsim.train(**options, seed=3, die=2, resume=path, patterns=1234)
    assert repeated.patterns == 1234


def test_a_sequence_resumes_with_what_it_remembers(tmp_path):
    options = dict(connect="continuous", seed=1)
    chipsim.train("delayed-xor", **options, patterns=7, save=tmp_path / "a")
    resumed = chipsim.train("delayed-xor", resume=tmp_path / "a", patterns=15)
    assert outcome(resumed) == outcome(chipsim.train("delayed-xor", **options, patterns=15))


def test_limits_are_totals_and_a_converged_run_stays_so(tmp_path):
    path = tmp_path / "a"
    chipsim.train("xor", duration="50ms", save=path)
    whole = chipsim.train("xor", duration="200ms")
    assert outcome(chipsim.train("xor", resume=path, duration="200ms")) == outcome(whole)
    with pytest.raises(chipsim.SpecError, match="limits are totals"):
        chipsim.train("xor", resume=path, patterns=10)
    done = chipsim.train("xor", save=path)
    assert outcome(chipsim.train("xor", resume=path)) == outcome(done)


@pytest.mark.parametrize("name", MACHINES)
def test_a_results_settings_run_it_again(name):
    first = chipsim.train(**MACHINES[name], patterns=300, without="all")
    names = (
        "board",
        "rule",
        "layers",
        "connect",
        "seed",
        "die",
        "settings",
        "without",
        "faults",
        "patterns",
    )
    again = chipsim.train(first.task, **{name: first[name] for name in names})
    assert outcome(again) == outcome(first)
    assert first.version == chipsim.__version__


@pytest.fixture
def saved(tmp_path):
    chipsim.train("xor", patterns=100, seed=4, save=tmp_path / "xor.ckpt", settings=FAST)
    return tmp_path / "xor.ckpt"


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (dict(seed=5), "seed is 5.* has 4"),
        (dict(die=1), "die is 1"),
        (dict(rule="boltzmann"), "has mean-field"),
        (dict(layers="2-5-1"), "has 2-4-1"),
        (dict(connect="full"), "has direct"),
        (dict(board="cascade"), "has learning-chip"),
        (dict(without="mismatch"), "without is mismatch"),
        (dict(settings={"anneal.duration": "20us"}), "20us.* has 10us"),
        (dict(settings={"anneal.duration": "20us@1ms"}), "already"),
        (dict(faults="open-node:3"), "without the fault"),
        (dict(task="parity:3"), "trained on xor"),
    ],
)
def test_options_that_contradict_the_checkpoint_are_refused(saved, options, words):
    with pytest.raises(chipsim.SpecError, match=words):
        chipsim.train(**{"task": "xor", **options}, resume=saved)


def test_a_damaged_checkpoint_is_refused_or_reads_whole(saved, tmp_path):
    data, broken = saved.read_bytes(), tmp_path / "broken"
    for size in (0, 10, len(data) // 2, len(data) - 1):
        broken.write_bytes(data[:size])
        with pytest.raises(chipsim.SpecError, match="cut short"):
            chipsim.train("xor", resume=broken)
    expected, refused = outcome(chipsim.train("xor", resume=saved, patterns=101)), 0
    for place in np.random.default_rng(0).integers(len(data), size=40):
        broken.write_bytes(data[:place] + bytes([data[place] ^ 0x10]) + data[place + 1 :])
        try:
            assert outcome(chipsim.train("xor", resume=broken, patterns=101)) == expected
        except chipsim.SpecError:
            refused += 1
    assert refused > 10


def test_a_checkpoint_is_json_and_plain_arrays_with_a_format_version(saved, tmp_path):
    with zipfile.ZipFile(saved) as archive:
        header = json.loads(archive.read("chipsim.json"))
    with np.load(saved, allow_pickle=False) as arrays:
        assert all(arrays[name].dtype.kind in "biuf" for name in arrays if name != "chipsim.json")
    assert header["format"] == 1
    with zipfile.ZipFile(tmp_path / "later", "w") as archive:
        archive.writestr("chipsim.json", json.dumps({**header, "format": 2}))
    with pytest.raises(chipsim.SpecError, match=r"format 2.*upgrade"):
        chipsim.train("xor", resume=tmp_path / "later")


def test_loading_scores_new_data_on_another_die_with_the_old_scaling(tmp_path):
    inputs = np.random.default_rng(0).normal(100, 10, (400, 2))
    labels = np.where(inputs[:, 0] > 100, "high", "low")
    trained = chipsim.train((inputs, labels), board="xor-boards", patterns=800, save=tmp_path / "a")
    high = inputs[:, 0] > 105  # scaled afresh, half of these would be low
    loaded = chipsim.train((inputs[high], labels[high]), load=tmp_path / "a", die=7, patterns=0)
    assert (loaded.board, loaded.die, loaded.patterns) == ("xor-boards", 7, 0)
    assert loaded.percent_correct > 95
    np.testing.assert_allclose(loaded.weights, trained.weights, atol=0.03)


def test_a_network_with_analog_inputs_scores_a_built_in_task_as_it_does_the_same_arrays(tmp_path):
    inputs = np.random.default_rng(0).normal(size=(20, 2))
    chipsim.train((inputs, np.sign(inputs[:, 0])), patterns=20, save=tmp_path / "a")
    xor = [[-1, -1], [-1, 1], [1, -1], [1, 1]], [-1, 1, 1, -1]
    named, given = (chipsim.train(task, load=tmp_path / "a", patterns=0) for task in ("xor", xor))
    assert named.mean_square_error == given.mean_square_error


def test_loaded_weights_keep_their_size_on_other_bits(tmp_path):
    trained = chipsim.train("xor", save=tmp_path / "a")
    same, finer, coarser = (
        chipsim.train("xor", load=tmp_path / "a", patterns=0, settings={"chip.weight_bits": bits})
        for bits in (4, 8, 2)
    )
    assert same.weights == trained.weights
    assert np.array_equal(finer.weights, 17 * np.array(trained.weights))  # 255 / 15
    assert finer.warnings == []
    assert "rounded to 2 bits" in coarser.warnings[0]
    with pytest.raises(chipsim.SpecError, match="whole numbers"):
        chipsim.train("xor", load=tmp_path / "a", board="xor-boards")
    with pytest.raises(chipsim.SpecError, match="same file as the input"):
        chipsim.train("xor", load=tmp_path / "a", save=tmp_path / "a")


def test_a_long_run_saves_on_the_way(tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SECONDS_BETWEEN_SAVES", 0)
    seen = []
    chipsim.train(
        "xor",
        patterns=5000,
        save=tmp_path / "a",
        progress=lambda now: seen.append(
            (checkpoint.read(tmp_path / "a").header.patterns, now.patterns)
        ),
    )
    assert len(seen) > 1
    assert [at for at, _ in seen[1:]] == [now for _, now in seen[:-1]]


def start_saving(path, seconds_between_saves):
    script = (
        "import sys, chipsim.sim.training as t, chipsim.cli.main as m\n"
        f"t.SECONDS_BETWEEN_SAVES = {seconds_between_saves}\n"
        "t._SLICE_SECONDS = 0.001\n"
        f"m.main(['train', 'xor', '--patterns', '1000000000', '--save', {str(path)!r}])"
    )
    process = subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.DEVNULL)
    while not path.exists() and process.poll() is None:
        time.sleep(0.01)
    return process


def continues_as_if_never_stopped(path):
    patterns = checkpoint.read(path).header.patterns + 10
    resumed = chipsim.train("xor", resume=path, patterns=patterns)
    return outcome(resumed) == outcome(chipsim.train("xor", patterns=patterns))


def test_a_kill_while_saving_leaves_the_earlier_checkpoint(tmp_path):
    with start_saving(tmp_path / "a", 0) as process:
        while not list(tmp_path.glob(".chipsim-*")) and process.poll() is None:
            pass
        process.kill()
    assert continues_as_if_never_stopped(tmp_path / "a")


@pytest.mark.skipif(sys.platform == "win32", reason="no SIGINT between processes")
def test_ctrl_c_saves_where_the_run_has_got_to(tmp_path):
    with start_saving(tmp_path / "a", 1) as process:
        earlier = checkpoint.read(tmp_path / "a").header.patterns
        time.sleep(0.05)
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    assert checkpoint.read(tmp_path / "a").header.patterns > earlier
    assert continues_as_if_never_stopped(tmp_path / "a")


STORED = sorted(Path(__file__).with_name("checkpoints").glob("*.ckpt"))


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.stem)
def test_files_of_every_released_format_still_open_whole(path):
    """Each holds XOR, learned in 1,500 patterns. Never remake them: migrate, and add new ones."""
    with np.load(path) as stored:
        header, weights = json.loads(stored["chipsim.json"]), stored["weights"]
    as_saved = chipsim.train("xor", resume=path, patterns=1500)
    np.testing.assert_allclose(as_saved.weights, weights, atol=0.05)
    assert (as_saved.hardware_seconds or 0) == pytest.approx(header["time_ns"] / 1e9)
    assert as_saved.curve[-1]["patterns"] == 1500
    assert chipsim.train("xor", resume=path, patterns=1600).percent_correct == 100
    assert chipsim.train("xor", load=path, patterns=0).percent_correct == 100


def test_a_resumed_run_is_named_by_its_checkpoints_seed_and_die(command, folder):
    command("train xor --seed 6 --die 3 --patterns 10 --save a.ckpt")
    command("train xor --resume a.ckpt --patterns 20 --save b{seed}.ckpt")
    assert sorted(path.name for path in folder.iterdir()) == ["a.ckpt", "b6.ckpt"]
    failed = command("train xor --resume a.ckpt --patterns 999 --fault dead-chip:0@20ms --json")
    assert (failed.status, failed.lines[0]["seed"], failed.lines[0]["die"]) == (3, 6, 3)
