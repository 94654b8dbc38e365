"""Annealing schedules of the user's own."""

import numpy as np
import pytest
from support import watch_anneal

import chipsim
from chipsim import SpecError


def scheduled(schedule, **options):
    settings = {"anneal.schedule": schedule, **options.pop("settings", {})}
    return chipsim.train("xor", settings=settings, **{"patterns": 20, **options})


def test_the_controls_follow_the_points_geometrically():
    points = [
        {"time": 0, "gain": 1, "noise": "40uA"},
        {"time": "2us", "gain": 0.25, "noise": "10uA"},
        {"time": "2us", "gain": 0.25},
        {"time": "5us", "gain": 2},
    ]
    rig = chipsim.Rig(settings={"anneal.schedule": points})
    gain, noise_a = watch_anneal(rig, "noise-gain", ["chip0.gain", "chip0.noise"]).T
    assert len(gain) == 50
    assert gain[[9, 19, 29, 39, 49]] == pytest.approx([0.5, 0.25, 0.5, 1, 2], rel=0.001)
    assert noise_a[[9, 18, 29]] == pytest.approx([20e-6, 40e-6 / 4**0.95, 0], rel=0.001)


@pytest.mark.parametrize(
    ("board", "schedule"),
    [
        ("learning-chip", "0:0.01:120uA; 15us:0.01:120uA; 100us:1:2uA"),
        ("xor-boards", f"0:0.03:2V; 15us:0.03:2V; 100us:5:{2 / 30}V"),
    ],
)
def test_the_usual_anneal_written_as_points_trains_the_same(board, schedule):
    usual = chipsim.train("xor", board=board, rule="noise-gain", patterns=20)
    result = scheduled(schedule, board=board, rule="noise-gain")
    assert (result.weights, result.hardware_seconds) == (usual.weights, usual.hardware_seconds)
    assert "anneal.duration" not in result.settings


def test_the_longest_schedule_fits_the_generator_twice_and_survives_a_checkpoint(folder):
    points = [
        {"time": f"{n}00ns", "gain": gain} for n, gain in enumerate(np.geomspace(0.1, 1, 100))
    ]
    whole = scheduled(points, layers="2-2-2-1")
    assert whole.hardware_seconds_by_step["6"] == pytest.approx(20 * 9.9e-6)
    scheduled(points, layers="2-2-2-1", patterns=7, save="a.ckpt")
    assert chipsim.train("xor", resume="a.ckpt", patterns=20).weights == whole.weights
    with pytest.raises(SpecError, match="101 points; give at most 100"):
        scheduled([*points, points[-1]])


def test_a_board_file_can_hold_a_schedule(folder):
    text = 'extends = "cascade"\nanneal.schedule = [{time=0, gain=0.1}, {time="3us", gain=1}]'
    (folder / "b.toml").write_text(text)
    result = chipsim.train("xor", board="b.toml", patterns=10)
    assert result.hardware_seconds_by_step["3"] == pytest.approx(30e-6)


@pytest.mark.parametrize(
    ("schedule", "options", "cause"),
    [
        ("1us:1; 2us:1", {}, "first point at time 0"),
        ("0:1", {}, "its last at the anneal's end"),
        ("0:1; 2us:1; 1us:1", {}, "goes back in time"),
        ("0:1; 150ns:1", {}, "between ticks"),
        ("0:0; 1us:1", {}, "a gain in anneal.schedule is 0"),
        ("0:1:1V; 1us:1:1V", {}, "must be a current"),
        ([{"time": 0, "gian": 1}], {}, "tables of time, gain and noise"),
        ("0:1:1uA; 1us:1:0", {"rule": "boltzmann"}, "geometric ramp cannot"),
        ("0:1:1uA; 1us:1:1uA", {}, "mean-field has none"),
        ("0:0.1; 1us:1", {"rule": "boltzmann"}, "boltzmann holds it"),
        ("0:1; 1us:1", {"settings": {"anneal.duration": "1us"}}, "unless anneal.schedule=off"),
        ("0:1; 1us:1", {"board": "software"}, "no effect on software"),
        ("0:1; 1us:1", {"rule": "weight-perturbation"}, "no effect under"),
        ("0:1e-6; 1us:1", {"board": "xor-boards", "rule": "mean-field"}, "change anneal.schedule"),
    ],
)
def test_a_schedule_that_cannot_be_played_is_refused(schedule, options, cause):
    with pytest.raises(SpecError, match=cause):
        scheduled(schedule, **options)
