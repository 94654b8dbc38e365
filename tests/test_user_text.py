"""Labels, columns and file names that look like code stay text, in every output."""

import csv
import json
import os
import re
import sys
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import pytest

import chipsim
from chipsim.interop.scpi.framing import Message
from chipsim.interop.scpi.instrument import Instrument

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="others refuse such file names")

LABEL = '=SUM(A1) $end <b> "it\'s" $x^$ \\$ [bold] {0} %s é猫'
# A file's name, and how a picture shows it.
NAMES = [
    (LABEL, LABEL),
    ("a\n.end\r$end\\", "a .end $end\\"),
    (os.fsdecode("café".encode("latin-1")), "caf "),
]
each_name = pytest.mark.parametrize("name", [name for name, _ in NAMES], ids=ascii)


def options_for(name):
    """Write a table and a board of this name, and return the options that use them."""
    with Path(f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([[LABEL, "x"], [LABEL, 0], [".control", 1], ["-c", 2]])
    Path(f"{name}.toml").write_text('extends = "learning-chip"')
    return [f"{name}.csv", "--board", f"{name}.toml", "--target", LABEL, "--patterns", "1"]


def drawn_in(path):
    return [text.text for text in ElementTree.parse(path).iterfind(".//{*}text")]


@each_name
def test_a_checkpoint_and_json_keep_the_names(name, command):
    assert command(["train", *options_for(name), "--save", f"{name}.ckpt"]).status == 0
    resuming = ["--target", LABEL, "--resume", f"{name}.ckpt", "--patterns", "2", "--json"]
    (line,) = command(["train", f"{name}.csv", *resuming]).lines
    assert (line["task"], line["board"]) == (f"{name}.csv", f"{name}.toml")


@each_name
def test_a_trace_is_the_same_whatever_the_names(name, command, folder):
    for stem in (name, "plain"):
        command(["train", *options_for(stem), "--trace", f"{stem}.vcd"])
    assert (folder / f"{name}.vcd").read_bytes() == (folder / "plain.vcd").read_bytes()


@each_name
def test_a_netlist_has_them_only_in_comments(name, command):
    sys.stderr.reconfigure(errors="backslashreplace")  # as a real one is
    theirs, plain = (command(["export", "spice", *options_for(n)]).out for n in (name, "plain"))
    assert theirs.isascii()
    assert re.findall(r"(?m)^[^*].*", theirs) == re.findall(r"(?m)^[^*].*", plain)
    quoted = re.findall(r'(?m)^\* (?:Board|Task|Class \d:) (".*")', theirs)
    assert list(map(json.loads, quoted)) == [
        f"{name}.toml",
        f"{name}.csv",
        "-c",
        ".control",
        LABEL,
    ]


@pytest.mark.parametrize(("name", "shown"), NAMES, ids=ascii)
def test_pictures_draw_them_as_they_are(name, shown, command):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        command(["train", *options_for(name), "--trace", f"{name}.vcd", "--plot", "run.svg"])
        command(["plot", f"{name}.vcd", "--signals", "chip0.gain", "--output", "trace.svg"])
    assert any(text.startswith(f"{shown}.csv on {shown}.toml: ") for text in drawn_in("run.svg"))
    assert any(text.startswith(f"{shown}.vcd: ") for text in drawn_in("trace.svg"))


def test_a_sweep_prints_and_draws_them_as_they_are(command):
    study = ["--dies", "1", "--runs", "1", "--jobs", "1", "--keep-in", "kept", "--plot", "s.svg"]
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        outcome = command(["sweep", *options_for(LABEL), *study])
    assert outcome.out.startswith(f"{LABEL}.csv on {LABEL}.toml: ")
    assert outcome.out.splitlines()[0] in drawn_in("s.svg")


def test_another_tools_signal_names_are_drawn_as_they_are(folder):
    Path("t.vcd").write_text(
        "$timescale 1ns $end $var wire 1 ! \\$x^$<b> $end $enddefinitions $end #0 0! #5 1! #9"
    )
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        assert "\\$x^$<b>" in drawn_in(chipsim.plot_trace("t.vcd", "t.svg"))


@each_name
def test_the_instrument_replies_with_one_string(name, folder):
    options_for(name)
    reply = Instrument(f"{name}.toml").execute(Message("SYST:BOAR?", []))
    string = re.fullmatch(rb'"((?:[ !#-~]|"")*)"\n', reply)[1]
    assert string.replace(b'""', b'"').decode("unicode_escape") == f"{name}.toml"
