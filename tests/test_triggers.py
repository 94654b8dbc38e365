"""Traces that keep the patterns round an event."""

import numpy as np
import pytest
from support import FAST, value_at

import chipsim


def changes_of(trace, name):
    """Leave out the window's edges, where the run was paused."""
    times_s, values = trace[name]
    return times_s[1:-1], values[1:-1]


@pytest.mark.parametrize(
    ("options", "at_s", "signal", "level_v"),
    [
        (dict(faults="stuck-neuron:3=+0.5@150.02ms"), 0.15002, "chip0.neuron3", 3.75),
        (
            dict(faults="stuck-neuron:3=+0.5@150.02ms", board="xor-boards"),
            0.15002,
            "neurons.out3",
            5,
        ),
    ],
)
def test_a_timed_fault_is_in_the_middle_of_the_default_window(
    options, at_s, signal, level_v, tmp_path
):
    result = chipsim.train("xor", patterns=2000, trace=tmp_path / "t.vcd", **options)
    trace, (first, end) = chipsim.read_trace(tmp_path / "t.vcd"), result.trace["patterns"]
    assert end - first == 8
    assert value_at(trace["controller.pattern"], at_s) == first + 4
    assert (trace[signal][0][-1], trace[signal][1][-1]) == pytest.approx((at_s, level_v))
    assert result.weights == chipsim.train("xor", patterns=2000, **options).weights


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards"])
def test_the_first_wrong_answer_after_arming_is_what_a_full_trace_shows(board, tmp_path):
    options = dict(
        board=board, patterns=400, rule="boltzmann", layers="2-2-1", signals="controller.*"
    )
    result = chipsim.train(
        "xor", trace=tmp_path / "t.vcd", trace_trigger="wrong", trace_patterns="300:", **options
    )
    chipsim.train("xor", trace=tmp_path / "all.vcd", trace_patterns=":", **options)
    whole = chipsim.read_trace(tmp_path / "all.vcd")
    times_s, steps = whole["controller.step"]
    verdicts = value_at(whole["controller.correct"], times_s[steps == 7])
    first_wrong = 300 + np.flatnonzero(verdicts[300:] == 0)[0]
    assert result.trace["patterns"] == [first_wrong - 4, first_wrong + 4]
    window_s, window_steps = changes_of(chipsim.read_trace(tmp_path / "t.vcd"), "controller.step")
    assert np.count_nonzero(window_steps == 3) == 8
    assert np.array_equal(value_at(whole["controller.step"], window_s), window_steps)


@pytest.mark.parametrize(("when", "patterns"), [("", 10), ("@5ms", 3000), ("@5ms", 900)])
def test_a_bus_error_ends_its_trace(when, patterns, tmp_path):
    with pytest.raises(chipsim.BusError):
        chipsim.train(
            "xor",
            layers="2-40-1",
            settings=FAST,
            patterns=patterns,
            faults=f"dead-chip:1{when}",
            trace=tmp_path / "t.vcd",
            trace_trigger="bus-error",
        )
    trace = chipsim.read_trace(tmp_path / "t.vcd")
    assert trace["vme.berr"][1].tolist() == [0, 1, 0]
    assert np.count_nonzero(trace["controller.step"][1] == 3) == (8 if when else 0)


@pytest.mark.parametrize(
    ("board", "signal", "level_v"),
    [("learning-chip", "chip0.neuron3", 3.75), ("xor-boards", "neurons.out3", 5)],
)
def test_a_fault_in_idle_time_is_in_the_middle_of_a_window_of_time(board, signal, level_v, folder):
    options = dict(board=board, patterns=200, idle="1s,9s", faults="stuck-neuron:3=+0.5@5s")
    result, plain = chipsim.train("xor", trace="t.vcd", **options), chipsim.train("xor", **options)
    times_s, values = chipsim.read_trace("t.vcd")[signal]
    assert (times_s[-1], values[-1]) == pytest.approx((5, level_v))
    reach_s = 4 * plain.hardware_seconds / 200
    assert 5 - result.trace["start_seconds"] == pytest.approx(reach_s, rel=0.05)
    assert result.trace["end_seconds"] - 5 == pytest.approx(reach_s, rel=0.05)
    assert (result.retention, result.warnings) == (plain.retention, plain.warnings)


def ctrl_c_after(patterns):
    def press(progress):
        if progress.patterns >= patterns:
            raise KeyboardInterrupt

    return press


@pytest.mark.parametrize(
    "event",
    [dict(faults="stuck-neuron:3=+1@20ms"), dict(trace_trigger="wrong", trace_patterns="50:")],
)
def test_ctrl_c_after_the_event_gives_the_whole_runs_trace(event, folder):
    options = dict(layers="2-1", **event)  # it cannot learn XOR
    chipsim.train("xor", patterns=300, trace="whole.vcd", **options)
    with pytest.raises(KeyboardInterrupt):
        chipsim.train("xor", patterns=10**6, trace="t.vcd", progress=ctrl_c_after(300), **options)
    assert (folder / "t.vcd").read_bytes() == (folder / "whole.vcd").read_bytes()


@pytest.mark.parametrize(
    "event",
    [
        dict(faults="stuck-neuron:3=+1@90s"),
        dict(trace_trigger="wrong", trace_patterns="900000:"),
        dict(trace_trigger="bus-error"),
        dict(trace_patterns="900000:"),
        dict(trace_time="90s:91s"),
    ],
)
def test_ctrl_c_before_the_event_or_the_window_leaves_an_earlier_trace(event, folder):
    (folder / "t.vcd").write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        chipsim.train("xor", patterns=10**6, trace="t.vcd", progress=ctrl_c_after(20), **event)
    assert [path.read_text() for path in folder.iterdir()] == ["earlier"]


def test_a_trigger_that_never_comes_says_so(tmp_path):
    result = chipsim.train("xor", patterns=20, trace=tmp_path / "t.vcd", trace_trigger="bus-error")
    assert "never came" in result.warnings[0]
    assert result.trace["patterns"] == [0, 8]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (dict(trace_trigger="fault"), "none is timed"),
        (dict(trace_trigger="wrng"), "did you mean 'wrong'"),
        (dict(trace_trigger="wrong", trace_patterns="1:5"), "trigger and a window"),
        (dict(trace_trigger="bus-error", board="xor-boards"), "no bus errors"),
    ],
)
def test_a_trigger_that_cannot_work_is_refused(options, words, tmp_path):
    with pytest.raises(chipsim.SpecError, match=words):
        chipsim.train("xor", trace=tmp_path / "t.vcd", **options)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("window", "words"),
    [
        (dict(trace_patterns="0:20"), "already at 20"),
        (dict(trace_patterns="30:38"), "run ends by 30"),
        (dict(trace_time="0:1ms"), "trace later times"),
    ],
)
def test_a_window_that_misses_a_resumed_run_is_refused_and_the_old_trace_kept(
    window, words, folder
):
    chipsim.train("xor", patterns=20, save="a.ckpt", trace="t.vcd")
    before = (folder / "t.vcd").read_bytes()
    with pytest.raises(chipsim.SpecError, match=words):
        chipsim.train("xor", patterns=30, resume="a.ckpt", trace="t.vcd", **window)
    assert (folder / "t.vcd").read_bytes() == before
