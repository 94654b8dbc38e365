"""Experiment files, and running a result again."""

import inspect
import json
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from support import FAST

import chipsim
from chipsim import SpecError
from chipsim.cli.train import train
from chipsim.sim.request import Request
from chipsim.sim.run_options import RunOptions
from chipsim.spec.experiment import KEYS

TABLE = "kind,a,b\nlow,0.1,1\nhigh,0.9,2\nlow,0.2,3\nhigh,0.7,5\n"
SHORT = 'task = "xor"\npatterns = 8\n'


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(text, encoding="utf-8", newline="")
    return name


def outcome(result):
    keys = result if isinstance(result, dict) else result.as_dict()
    return {name: value for name, value in keys.items() if name != "wall_seconds"}


def test_init_writes_an_experiment_that_learns_on_its_own_board(command):
    assert command("init new/study").status == 0
    (result,) = command("run new/study/experiment.toml --json --no-weights").lines
    assert result["converged"] and "weights" not in result
    assert result["settings"]["mismatch.synapse_gain"] == "0.08"


def test_every_line_that_the_template_comments_out_works(command, folder):
    command("init .")
    text = Path("experiment.toml").read_text(encoding="utf-8")
    text = re.sub(r"^# ([a-z_.]+ = |    \{|\]$)", r"\1", text, flags=re.M)
    results = chipsim.run(write("experiment.toml", re.sub("(?m)^plot.*", "", text)))
    assert [result.seed for result in results] == [0, 1]
    assert results[1].hardware_seconds_by_step["3"] == pytest.approx(2000 * 10e-6)
    assert (folder / "run-1.vcd").exists() and (folder / "run-1.ckpt").exists()


@pytest.mark.parametrize("name", ["experiment.toml", "board.toml"])
def test_init_overwrites_nothing(command, folder, name):
    write(name, "mine")
    assert command("init .").status == 2
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "mine")]
    assert "cannot make the folder" in command(f"init {name}").err


def test_a_file_can_say_every_option_and_the_manual_lists_its_keys():
    of_the_command = {name.removeprefix("as_") for name in inspect.signature(train).parameters}
    of_python = {field.name for field in (*fields(Request), *fields(RunOptions))} - {"progress"}
    assert set(KEYS) == of_the_command | of_python | {"format"}
    page = (Path(__file__).parents[1] / "docs/experiments.md").read_text(encoding="utf-8")
    assert [key for key in KEYS if not re.search(rf"`\[?{key}\]?`", page)] == []


def test_a_file_gives_what_the_options_give_with_paths_from_its_own_folder(command, folder):
    write("in/data.csv", TABLE)
    write("in/mine.toml", 'extends = "xor-boards"')
    write(
        "in/e.toml",
        """task = "data.csv"\ntest = "data.csv"\ntarget = "kind"\nboard = "mine.toml"
        layers = [2, 2, 2]\npatterns = 1e1\nidle = ["1ms", "2ms"]\nseed = 3\ndie = 4\nruns = 2
        without = ["leakage"]\nfaults = ["open-node:2@1ms"]\nsave = "{seed}.ckpt"\njson = true
        [settings]\nadc.noise = ["1mV", "2mV@1ms"]\n"rule.momentum" = 0.5""",
    )
    from_file = command("run in/e.toml").lines
    assert sorted(path.name for path in folder.glob("in/*.ckpt")) == ["3.ckpt", "4.ckpt"]
    from_options = command(
        "train in/data.csv --test in/data.csv --target kind --board in/mine.toml --layers 2-2-2 "
        "--patterns 10.0 --idle 1ms,2ms --seed 3 --die 4 --runs 2 --without leakage --json "
        "--fault open-node:2@1ms --set adc.noise=1mV --set adc.noise=2mV@1ms "
        "--set rule.momentum=0.5"
    ).lines
    for one, other in zip(from_file, from_options, strict=True):
        assert outcome(one) | {"asked": 0} == outcome(other) | {"asked": 0}
    assert outcome(chipsim.repeat(from_file[1])) == outcome(from_file[1])


def test_a_file_as_windows_saves_it_gives_the_same_result(folder):
    clean = chipsim.run(write("a.toml", SHORT + '[settings]\nanneal.duration = "10us"'))
    saved = '\ufeffTask = "XOR"\r\n\r\nPATTERNS = 8\r\n[Settings.Anneal]\r\nDuration = "10 µs"\r\n'
    assert outcome(chipsim.run(write("b.toml", saved))) == outcome(clean)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (SHORT + "sead = 1", "unknown key 'sead'; did you mean 'seed'"),
        (SHORT + "format = 2\nnovelty = 1", "format is 2, but this chipsim reads 1"),
        ("seed = 1", "there is no task"),
        ('task = "xro"', "did you mean 'xor'"),
        (SHORT + "seed = true", "write it like seed = 1"),
        (SHORT + "runs = 0", "runs is 0"),
        (SHORT + "Patterns = 9", "patterns twice"),
        (SHORT + "duration = 10ms", "in 'duration = 10ms'. Words and quantities need quotes"),
        (SHORT + "seed =\xa01", "in 'seed =\\xa01'"),
        (SHORT + 'format = "1"', "write format = 1"),
        pytest.param(SHORT + "seed = 0x" + "f" * 5000, "not valid TOML", id="vast number"),
        (SHORT + '[anneal]\nduration = "1us"', "put them under [settings]"),
        (SHORT + "[settings]\nseed = 1", "move it above the first [heading]"),
        (SHORT + '[initial_weights]\nrule = "boltzmann"', "move it above the first [heading]"),
        (SHORT + "[settings]\nanneal.duraton = 1", "did you mean 'anneal.duration'"),
        (SHORT + '[settings]\nadc.bits = 1\n"adc.bits" = 2', "adc.bits is set twice"),
    ],
)
def test_a_mistake_in_a_file_is_named(command, text, cause):
    refusal = command(["run", write("e.toml", text)])
    assert refusal.status == 2 and cause in refusal.err


@pytest.mark.parametrize("victim", ["e.toml", "mine.toml", "base.toml"])
@pytest.mark.parametrize("output", ['save = "{}"', 'plot = "link.png"', 'trace = "link.vcd"'])
def test_no_output_replaces_the_experiment_or_its_boards(command, folder, victim, output):
    write("base.toml", 'extends = "learning-chip"')
    write("mine.toml", 'extends = "base.toml"')
    write("e.toml", SHORT + 'board = "mine.toml"\n' + output.format(victim))
    for link in ("link.png", "link.vcd"):
        (folder / link).symlink_to(victim)
    before = (folder / victim).read_bytes()
    assert "same file as the input" in command("run e.toml").err
    with pytest.raises(SpecError, match="same file as the input"):
        chipsim.run("e.toml")
    assert (folder / victim).read_bytes() == before


LINKED = {"layers": "2-2-1", "connect": ["0, 1, bias -> 2..4", "2 <-> 4", "3 -> 4"]}


@pytest.mark.parametrize(
    "options",
    [
        {"task": "xor", "seed": 2, "settings": FAST, "patterns": None},
        {"task": "xor", **LINKED, "initial_weights": {"0 -> 2": 3}, "without": "all"},
        {"task": "xor", **LINKED, "rule": "recurrent-backprop"},
        {"task": "xor", "layers": "2-1", "rule": "boltzmann",
         "connect": ["0 -> 2", "2 <-> 1", "bias -> 2"],
         "initial_weights": np.outer([0, 0, 1, 0], [3, 0, 0, -2])},
        {"task": "data.csv", "target": "kind", "test": Path("data.csv"), "board": "software"},
        {"task": "xor", "board": "xor-boards", "patterns": None, "duration": "30ms", "idle": "1s",
         "settings": {"refresh.period": "off@idle", "rule.learning_rate": 0.1 + 0.2}},
        {"task": "xor", "board": "cascade", "faults": "stuck-neuron:3=-1@1ms", "die": 5,
         "settings": {"anneal.schedule": "0:0.1; 5us:1", "cascade.chips": 2}},
        {"task": "delayed-xor", "board": "software", "patterns": 2},
        {"task": "xor", "load": "saved.ckpt", "die": 1},
        {"task": "xor", "resume": "saved.ckpt"},
        {"task": "xor", "resume": "saved.ckpt", "settings": {"bus.latency": "2ms@30ms"}},
        {"task": "parity:2", "resume": "saved.ckpt", "patterns": 10},
    ],
)  # fmt: skip
def test_a_results_json_is_enough_to_run_it_again(folder, options):
    write("data.csv", TABLE)
    chipsim.train("xor", **LINKED, patterns=9, seed=4, settings=FAST, save="saved.ckpt")
    line = json.loads(json.dumps(chipsim.train(**{"patterns": 40, **options}).as_dict()))
    assert outcome(chipsim.repeat(line)) == outcome(line)


def test_a_run_resumed_with_another_kind_of_stop_or_from_a_rig_repeats(folder):
    first = chipsim.train("xor", patterns=1100, settings=FAST, save="limited.ckpt")
    first.rig.wait("1s")
    first.rig.save("handled.ckpt")
    for options in ({"resume": "limited.ckpt"}, {"resume": "handled.ckpt", "patterns": 1200}):
        result = chipsim.train("xor", **options)
        assert outcome(chipsim.repeat(result)) == outcome(result)


def test_repeating_asks_for_what_a_result_cannot_hold():
    arrays = np.eye(2), np.array([-1, 1])
    result = chipsim.train(arrays, patterns=5)
    with pytest.raises(SpecError, match="give task="):
        chipsim.repeat(result)
    assert chipsim.repeat(result, task=arrays).weights == result.weights
    with pytest.raises(SpecError, match="driven by hand"):
        chipsim.repeat(result.rig.train(arrays, patterns=5))
