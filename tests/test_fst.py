"""FST files, read back by wellen, which shares no code with the library that writes them."""

import sys

import numpy as np
import pytest

import chipsim
from chipsim.trace import fst
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

SIGNALS = [
    Signal("a.volts"),
    Signal("b.word", 8),
    Signal("a.deep.weight", 32, True),
    Signal("b.bit", 1),
]


@pytest.fixture
def library():
    pytest.importorskip("pylibfst")


def test_every_kind_of_value_is_read_back(library, folder):
    recorder = Recorder(folder / "t.fst", SIGNALS)
    changes = [(5, 0, 2.5), (5, 2, -3), (7, 1, 200), (7, 3, 1), (9, 1, 256), (10**15, 0, -0.125)]
    recorder.add(*np.array(changes).T)
    assert recorder.close(10**15 + 1)[2:5] == (6, 5, 10**15 + 1)
    trace = chipsim.read_trace("t.fst")
    np.testing.assert_array_equal(trace["a.volts"], [[5e-9, 1e6], [2.5, -0.125]])
    np.testing.assert_array_equal(trace["a.deep.weight"], [[5e-9], [-3]])
    np.testing.assert_array_equal(trace["b.word"], [[7e-9, 9e-9], [200, np.nan]])
    np.testing.assert_array_equal(trace["b.bit"], [[7e-9], [1]])
    assert [path.name for path in folder.iterdir()] == ["t.fst"]


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards"])
def test_a_run_gives_the_same_waveforms_as_in_vcd(library, folder, monkeypatch, board):
    monkeypatch.setattr(fst, "_CHANGES_A_BLOCK", 10_000)
    for name in ("t.vcd", "t.fst"):
        chipsim.train("xor", board=board, patterns=40, trace=name, trace_patterns="2:32")
    text, packed = chipsim.read_trace("t.vcd"), chipsim.read_trace("t.fst")
    assert list(text) == list(packed)
    for name in text:
        times_s = np.union1d(text[name][0], packed[name][0])
        values = [
            t[name][1][np.searchsorted(t[name][0], times_s, "right") - 1] for t in (text, packed)
        ]
        np.testing.assert_allclose(*values, rtol=1e-6, atol=1e-30, err_msg=name)
    assert (folder / "t.fst").stat().st_size < (folder / "t.vcd").stat().st_size / 2


def test_a_window_that_is_never_reached_still_gives_a_readable_file(library, folder):
    chipsim.train("xor", patterns=1, trace="t.fst", trace_time="1h:2h")
    assert chipsim.read_trace("t.fst")["controller.pattern"][1].tolist() == [1]


def test_without_the_extra_the_message_says_how_to_install_it(command, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "pylibfst", None)
    outcome = command("train xor --trace t.fst")
    assert outcome.status == 2
    assert 'pip install "pylibfst' in outcome.err
    assert not list(folder.iterdir())
