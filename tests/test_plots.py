import numpy as np
import pytest

import chipsim
from chipsim.trace.outline import outline
from chipsim.trace.reader import Trace
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal
from chipsim.views.run_plot import run_figure
from chipsim.views.trace_plot import trace_figure


@pytest.fixture
def trace(folder):
    chipsim.train("xor", patterns=12, trace="t.vcd", trace_patterns=":")
    return Trace(folder / "t.vcd")


def lane_names(figure):
    return [label.get_text() for label in figure.axes[0].get_yticklabels()]


def test_a_trace_is_drawn_beside_itself(trace, command, folder):
    assert command("plot t.vcd").out == "wrote t.vcd.png\n"
    assert (folder / "t.vcd.png").read_bytes().startswith(b"\x89PNG")


def test_by_default_eight_patterns_are_drawn_without_the_set_up(trace):
    figure = trace_figure(trace, None, None)
    times_s, steps = trace["controller.step"]
    np.testing.assert_allclose(
        figure.axes[0].get_xlim(), times_s[steps == 1][[0, 8]] * 1e9, atol=2e4
    )
    assert [text.get_text() for text in figure.axes[0].texts].count("3 anneal") == 8
    assert "chip0.neuron6" in lane_names(figure)
    assert "chip0.noise" not in lane_names(figure)  # a mean-field anneal has none


def test_signals_and_times_can_be_chosen(trace):
    figure = trace_figure(trace, "gpib.dav,chip0.noise", "1ms:2ms")
    assert lane_names(figure) == ["chip0.noise", "gpib.dav"]
    assert figure.axes[0].get_xlim() == (1e6, 2e6)


def test_thinning_keeps_single_spikes_and_the_value_from_before_the_window(folder):
    count = 250_000
    values = np.random.default_rng(0).uniform(-1, 1, count)
    values[[10, 123_456, 200_001]] = 99, 7, -5
    recorder = Recorder(folder / "t.vcd", [Signal("a.busy"), Signal("a.quiet", 8, signed=True)])
    recorder.add(np.arange(count), np.zeros(count), values)
    recorder.add(np.array([0, 50]), np.ones(2), np.array([1, -4]))
    recorder.close(count)
    curves = outline(Trace(folder / "t.vcd"), ["a.busy", "a.quiet"], 100, np.inf).curves
    times_ns, kept = curves["a.busy"]
    assert len(kept) < 9000
    assert times_ns[np.abs(kept) > 1].tolist() == [123_456, 200_001]
    np.testing.assert_array_equal(curves["a.quiet"], [[100], [-4]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("missing.vcd", "No such file"),
        ("junk.vcd", "give a whole VCD or FST file"),
        ("t.vcd --output t.jpg", ".png, .svg or .pdf"),
        ("t.vcd --time 2ms:1ms", "A below B"),
        ("t.vcd --time 1s:2s", "within 0s:"),
        ("t.vcd --signals chip9.*", "no signal matches"),
    ],
)
def test_a_plot_that_cannot_be_drawn_is_refused(trace, command, folder, arguments, message):
    (folder / "junk.vcd").write_text("a,b\n1,2\n")
    outcome = command(f"plot {arguments}")
    assert outcome.status == 2
    assert message in outcome.err
    assert not list(folder.glob("*.png"))


def test_a_runs_figure_shows_its_weights_its_time_and_its_retention():
    result = chipsim.train("xor", board="xor-boards", patterns=20, idle="1s,1h")
    panels = {axes.get_title().partition(":")[0]: axes for axes in run_figure(result).axes}
    np.testing.assert_array_equal(panels["Weights"].images[0].get_array(), result.weights)
    assert sum(bar.get_width() for bar in panels["Hardware time"].patches) == pytest.approx(100)
    assert [label.get_text() for label in panels["Retention"].get_xticklabels()] == [
        "0s",
        "1s",
        "1h",
    ]
    assert panels["Learning"].lines[0].get_xdata()[-1] == 20


def test_each_run_is_drawn_and_dollar_signs_stay_text(command, folder):
    (folder / "$a_^$.csv").write_text("x,y\n0,1\n1,0\n")
    command("train $a_^$.csv --board software --patterns 0 --runs 2 --plot r{seed}.svg")
    assert "$a_^$.csv" in (folder / "r0.svg").read_text(encoding="utf-8")
    assert "seed 1" in (folder / "r1.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "options", ["r.txt", "nowhere/r.png", "r.png --runs 2", "r.png --save r.png"]
)
def test_a_bad_name_for_a_plot_is_refused_before_training(command, folder, options):
    assert command(f"train xor --patterns 1 --trace t.vcd --plot {options}").status == 2
    assert not list(folder.iterdir())
