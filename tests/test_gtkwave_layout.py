import os
import re
import shlex
from pathlib import Path

import pytest
from vcd.gtkw import GTKWFlag

import chipsim

EXAMPLES = Path(__file__).parents[1] / "traces"


def rows(layout):
    """Return each signal's flags, in pyvcd's names for them."""
    found, flags = {}, None
    for line in layout.read_text().splitlines():
        if line.startswith("@"):
            flags = GTKWFlag(int(line[1:], 16))
        elif match := re.fullmatch(r"\+\{.*\} ([\w.]+)(\[\d+:0\])?", line):
            found[match[1]] = flags
    return found


def test_the_layout_shows_curves_signed_weights_and_named_steps(command, folder):
    (folder / "out").mkdir()
    command(["train", "xor", "--patterns", "2", "--trace", str(folder / "out" / "t.vcd")])
    layout = folder / "out" / "t.gtkw"
    shown = rows(layout)
    assert set(shown) == set(chipsim.read_trace("out/t.vcd"))
    assert next(iter(shown)) == "controller.step"
    assert GTKWFlag.ftranslated in shown["controller.step"]
    assert GTKWFlag.analog_step | GTKWFlag.real in shown["chip0.neuron6"]
    assert GTKWFlag.signed in shown["chip0.w6_0"]
    names = re.search(r"^\^1 (.*)", layout.read_text(), re.M)[1]
    assert "3 3 anneal\n" in (layout.parent / names).read_text()
    assert folder.name not in layout.read_text()


def test_the_layout_opens_just_before_the_first_pattern(folder):
    chipsim.train("xor", patterns=20, trace="t.vcd", trace_patterns=":")
    times_s, steps = chipsim.read_trace("t.vcd")["controller.step"]
    start_ns = int(re.search(r"\[timestart\] (\d+)", (folder / "t.gtkw").read_text())[1])
    assert 0 < times_s[steps == 1][0] - start_ns * 1e-9 < 50e-6 < start_ns * 1e-9


def test_a_layout_is_replaced_until_it_is_edited(command, folder):
    layout = folder / "t.gtkw"
    command("train xor --patterns 1 --trace t.vcd")
    assert "kept" not in command("train xor --patterns 1 --trace t.vcd --signals chip0.gain").out
    assert list(rows(layout)) == ["chip0.gain"]
    edited = layout.read_text() + "chip0.noise\n"
    layout.write_text(edited)
    assert "edited, so it was kept" in command("train xor --patterns 1 --trace t.vcd").out
    assert layout.read_text() == edited


@pytest.mark.skipif(os.name == "nt", reason="no such name can exist")
def test_a_line_break_in_a_name_does_not_reach_the_layout(folder):
    chipsim.train("xor", patterns=1, trace="a\n^>1 b.vcd")
    assert "^>" not in (folder / "a\n^>1 b.gtkw").read_text()


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.vcd")))
def test_each_example_is_small_and_its_command_makes_its_signals(name, command, folder):
    script = (EXAMPLES / "make.sh").read_text().replace("\\\n", "")
    script = script.replace("$rule", name.removeprefix("xor-").removesuffix(".vcd"))
    arguments = re.search(rf"chipsim (train .* --trace {name} .*)", script)[1]
    assert command(shlex.split(arguments)).status == 0
    assert (EXAMPLES / name).stat().st_size < 200_000
    layout = rows((EXAMPLES / name).with_suffix(".gtkw"))
    assert set(layout) == set(chipsim.read_trace(EXAMPLES / name)) == set(chipsim.read_trace(name))
