"""Each output option of each command: what it refuses, and what a failed write leaves."""

import os
import re
import shutil
from pathlib import Path

import pytest
from support import room_for

import chipsim
from chipsim.errors import SpecError
from chipsim.sim.machine import Machine

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")

TABLE = "a,b,y\n0,0,0\n0,1,1\n1,0,1\n1,1,0\n"
TEXTS = {
    "data.csv": TABLE,
    "test.csv": TABLE,
    "base.toml": 'extends = "learning-chip"',
    "own.toml": 'extends = "base.toml"',
    "graph.txt": "3 3\n1 2 1\n2 3 1\n1 3 1\n",
    "run.toml": 'task = "data.csv"\npatterns = 1\nsave = "out.ckpt"',
}
TRAINING = "data.csv --board own.toml --load old.ckpt --patterns 1"
STUDY = f"{TRAINING} --test test.csv --dies 1 --jobs 1 --keep-in kept"
COMMANDS = [  # the output is the last word
    f"train {TRAINING} --test test.csv --trace out.vcd",
    f"train {TRAINING} --test test.csv --plot out.svg",
    f"train {TRAINING} --test test.csv --save out.ckpt",
    "train data.csv --resume old.ckpt --patterns 2 --trace out.vcd",
    f"sweep {STUDY} --csv out.csv",
    f"sweep {STUDY} --plot out.svg",
    f"ablate {STUDY} --csv out.csv",
    f"ablate {STUDY} --plot out.svg",
    f"export spice {TRAINING} --output out.cir",
    "maxcut graph.txt --board own.toml --anneals 1 --trace out.vcd",
    "plot old.vcd --signals controller.* --output out.pdf",
]
each_command = pytest.mark.parametrize(
    "arguments", COMMANDS, ids=lambda text: "".join(text.split()[:1] + text.split()[-2:-1])
)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    place = tmp_path_factory.mktemp("inputs")
    for name, text in TEXTS.items():
        (place / name).write_text(text)
    chipsim.train(place / "data.csv", patterns=1, save=place / "old.ckpt", trace=place / "old.vcd")
    return place


@pytest.fixture(autouse=True)
def inputs(originals, folder):
    shutil.copytree(originals, folder, dirs_exist_ok=True)


def contents():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def refusal(command, arguments, has_results=False):
    """Return the one message of a command that must fail, and change no file."""
    before, (status, out, err) = contents(), command(arguments)
    assert (status, bool(out)) == (2, has_results)
    assert contents() == before
    (message,) = [line for line in err.splitlines() if "kernels" not in line]
    return message


@each_command
def test_no_output_replaces_an_input(command, arguments):
    *words, output = arguments.split()
    read = [word for word in words if Path(word).is_file()] + ["base.toml"] * ("own.toml" in words)
    assert read
    for name in read:
        Path(output).symlink_to(name)  # a link, because most outputs need a suffix of their own
        assert re.search(f"same file as the input .*{name}", refusal(command, arguments))
        Path(output).unlink()


def test_nor_does_an_experiments_output(command):
    Path("out.ckpt").symlink_to("run.toml")
    assert "same file as the input run.toml" in refusal(command, "run run.toml")


@each_command
def test_a_missing_folder_is_refused_before_the_run(command, monkeypatch, arguments):
    monkeypatch.setattr(Machine, "run", lambda *_: pytest.fail("the machine ran"))
    assert "there is no folder" in refusal(command, arguments.replace(" out.", " gone/out."))


@each_command
def test_a_disk_that_fills_leaves_the_earlier_file_whole(command, monkeypatch, arguments):
    monkeypatch.setattr("chipsim.studies.journal.Journal.add", lambda *_: None)  # it fills first
    output = arguments.split()[-1]
    Path(output).write_text("earlier")
    with room_for(200):
        message = refusal(command, arguments, "--plot" in arguments or "--csv" in arguments)
    assert message.startswith(f"error: cannot write {output}: ")


@pytest.mark.parametrize("name", ["data.csv", "test.csv", "own.toml", "base.toml"])
def test_a_rig_protects_every_file_that_it_has_read(name):
    by_hand = chipsim.Rig("own.toml")
    by_hand.train("data.csv", test="test.csv", patterns=1)
    trained = chipsim.train("data.csv", board="own.toml", test="test.csv", patterns=1).rig
    Path("alias.vcd").symlink_to(name)
    for rig in (by_hand, trained):
        with pytest.raises(SpecError, match="same file as the input"):
            rig.save(name)
        with pytest.raises(SpecError, match="same file as the input"):
            chipsim.export_spice(rig, name)
        with pytest.raises(SpecError, match="same file as the input"), rig.trace("alias.vcd"):
            pass
    assert Path(name).read_text() == TEXTS[name]


def test_a_built_in_task_is_not_taken_for_a_file_of_that_name(command):
    assert [command("train xor --patterns 1 --save xor").status for _ in range(2)] == [0, 0]


def test_inputs_stay_protected_in_another_working_folder(monkeypatch):
    Path("run.toml").write_text('task = "data.csv"\npatterns = 1')
    result = chipsim.run("run.toml")
    Path("out").mkdir()
    monkeypatch.chdir("out")
    for name in ("../data.csv", "../run.toml"):
        with pytest.raises(chipsim.SpecError, match="same file as the input"):
            result.rig.save(name)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--runs 2 --save d{seed}/out.ckpt", "there is no folder"),
        ("--trace out.vcd --save out.gtkw", "layout and the checkpoint"),
    ],
)
def test_a_later_output_that_cannot_be_kept_is_refused_before_the_run(command, options, cause):
    Path("d0").mkdir()
    assert cause in refusal(command, f"train xor --patterns 1 {options}")
