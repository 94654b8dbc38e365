"""`chipsim reproduce`: its statistics, its verdicts on wrong models, and the command."""

import os
import time
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pytest
from scipy import stats

import chipsim
from chipsim.studies import (
    boards_claims,
    checks,
    chip_claims,
    chip_experiments,
    parallel,
    statistics,
)
from chipsim.studies.beats import load_beats
from chipsim.studies.experiment import Runs, run_all
from chipsim.studies.reproduce import choose_claims

CLAIMS = {claim.name: claim for claim in choose_claims((), load_beats(0))}
SHORT = {"anneal.duration": "10us"}
NO_TIME_TO_SETTLE = {"anneal.duration": "200ns"}


@pytest.fixture(autouse=True)
def one_process(monkeypatch):
    monkeypatch.setattr(parallel, "_WORKER_START_SECONDS", float("inf"))


def altered(name, runs, settings=None, only=None, **changes):
    """Return a claim with fewer runs, on a model whose experiments (or only one) are changed."""
    experiments = [replace(each, runs=runs) for each in CLAIMS[name].experiments]
    for index, each in enumerate(experiments):
        if only in (None, index):
            experiments[index] = replace(
                each, settings={**each.settings, **(settings or {})}, **changes
            )
    return replace(CLAIMS[name], experiments=experiments)


def judged(claim):
    return claim.row(run_all(claim.experiments, seed=0))


def test_intervals_are_students_and_clopper_and_pearsons():
    samples = [3.0, 7, 8, 12, 20]
    assert statistics.mean(samples)[1:] == pytest.approx(
        stats.ttest_1samp(samples, 0).confidence_interval()
    )
    for successes in (0, 4, 5):
        exact = stats.binomtest(successes, 5).proportion_ci()
        assert statistics.share(successes, 5)[1:] == pytest.approx(100 * np.array(exact))


def test_a_mean_at_the_edge_of_the_papers_interval_is_rarely_rejected_and_a_far_one_always():
    random, edge = np.random.default_rng(0), 1.96 * 20 / np.sqrt(10)

    def rejected(true_mean):
        tables = random.normal(true_mean, 20, (2000, 100))
        return np.mean([not checks.mean_agrees("", runs, 70, 10).holds for runs in tables])

    assert rejected(70 - edge) < 0.005
    assert rejected(70 - 3 * edge) == 1


def test_a_tolerance_narrows_with_more_runs_on_either_side():
    def holds(ours, papers):
        return checks.mean_agrees("", np.tile([60.0, 100.0], ours // 2), 60, papers).holds

    assert holds(ours=20, papers=10) and not holds(ours=1000, papers=10)
    assert not holds(ours=20, papers=1000)


def test_seeds_share_no_run_and_no_die():
    experiment = replace(boards_claims.NOISY_BOARDS, runs=3, patterns=0)
    first, second = (run_all([experiment], seed)[experiment] for seed in (0, 1))
    for key in ("seed", "die"):
        assert len({*first[key], *second[key]}) == 6
    for claim in CLAIMS.values():
        assert all(max(e.run_seeds(0)) < min(e.run_seeds(1)) for e in claim.experiments)


def test_saturation_is_found_where_a_known_curve_steps_up():
    patterns = np.arange(16, 4001, 16)
    curve = np.rec.fromarrays(
        [patterns, np.where(patterns > 1200, 90, 50)], names="patterns,percent_correct"
    )
    runs = Runs(chip_experiments.PARITY["mean-field"], [{"curve": curve}])
    # The last quarter is nine tenths past the step at 1200 / (1 - 0.9 / 4).
    assert chip_claims.patterns_to_saturate(runs)[0] == pytest.approx(1548, abs=32)


@pytest.mark.parametrize(
    "claim",
    [
        altered("4-4-4-chip", 40, NO_TIME_TO_SETTLE),
        altered("4-4-4-software", 40, patterns=4),
        altered("4-4-4-alike", 6, NO_TIME_TO_SETTLE, only=0),
        altered("6-6-6-mean-field", 10, NO_TIME_TO_SETTLE),
        altered("6-6-6-boltzmann", 10, {**SHORT, "anneal.noise": "2mA"}),
        altered("6-6-6-order", 6, SHORT, rule="mean-field"),
        altered("6-6-6-hamming", 6, NO_TIME_TO_SETTLE),
        altered("6-12-1-parity", 6, NO_TIME_TO_SETTLE),
        altered("scaling-parity", 3, NO_TIME_TO_SETTLE),
        altered("scaling-replication", 3, NO_TIME_TO_SETTLE),
        altered("speed-patterns", 1, {"step.teach": "10us"}),
        altered("speed-connections", 1, connect="layered"),
        altered("shortest-anneal", 3, {"chip.settling_time": "20us"}),
        altered("noise-gain-8-8-8", 3),
        altered("table-1-iterations", 6, {"rule.momentum": 0}),
        altered("table-1-weights", 6, {"rule.perturbation": 0.1}, only=1),
        altered("table-2-converge", 6, {"rule.learning_rate": 1e-3, "rule.budget": 40}),
        altered("table-2-weights", 4, only=1, rule="recurrent-backprop"),
        altered("noisy-boards", 20, {"adc.bits": 2, "rule.budget": 200}),
        altered("21-10-5", 2, only=1, patterns=60),
    ],
    ids=lambda claim: claim.name,
)
def test_a_wrong_model_fails_its_claim(claim):
    assert judged(claim)["holds"] is False


def test_the_right_model_holds_where_the_wrong_one_fails():
    rows = chipsim.reproduce(["noisy-boards", "speed"], seed=5)
    assert [(row["claim"], row["holds"], row["by_construction"]) for row in rows] == [
        ("speed-patterns", True, True),
        ("speed-connections", True, True),
        ("noisy-boards", True, False),
    ]


@pytest.mark.parametrize(
    ("scores", "answer"),
    [
        ((70, 60, 80), "yes"),
        ((90, 60, 80), "no, worse than mean-field"),
        ((80, 60, 80), "no clear"),
    ],
)
def test_the_open_question_is_answered_by_the_runs(scores, answer):
    claim, random = CLAIMS["noise-gain-6-6-6"], np.random.default_rng(0)
    measured = {
        each: Runs(each, [{"percent_correct": score + n} for n in random.permutation(10)])
        for each, score in zip(claim.experiments, scores, strict=True)
    }
    assert claim.row(measured)["measured"].startswith(answer)


def test_a_claim_that_fails_stays_in_the_table_and_sets_the_status(command, monkeypatch):
    slow = altered("speed-connections", 1, {"anneal.duration": "20us"})
    monkeypatch.setattr(chip_claims, "CLAIMS", [CLAIMS["speed-patterns"], slow])
    outcome = command("reproduce speed --json")
    assert outcome.status == 1
    assert [line["holds"] for line in outcome.lines] == [True, False]
    assert {"claim", "published", "measured", "holds", "fitted"} <= set(outcome.lines[0])
    table = command("reproduce speed")
    assert table.status == 1 and " NO" in table.out and "1 of 2 claims hold" in table.out


def test_the_list_and_the_manual_name_every_claim(command):
    assert [line["claim"] for line in command("reproduce --list --json").lines] == list(CLAIMS)
    manual = (Path(__file__).parents[1] / "docs/reproduce.md").read_text(encoding="utf-8")
    assert [name for name in CLAIMS if f"`{name}`" not in manual] == []


def write_beats(path, rows, inputs=21):
    """Five classes, each with one input high."""
    lines = [",".join([*(f"x{k}" for k in range(inputs)), "label"])]
    for row, values in enumerate(np.random.default_rng(rows).normal(0, 0.1, (rows, inputs))):
        values[row % 5 :: 5] += 1
        lines.append(",".join([*map(str, values), "abcde"[row % 5]]))
    path.write_text("\n".join(lines))


def test_21_10_5_names_the_users_file_or_says_that_it_is_synthetic(command, folder):
    write_beats(folder / "mine.csv", 40)
    write_beats(folder / "held.csv", 50)
    (row,) = command("reproduce 21-10-5 --train mine.csv --test held.csv --json").lines
    assert row["holds"] and "on mine.csv" in row["measured"]
    assert row["estimates"]["correct"][0] == 100
    assert "on synthetic beats" in judged(altered("21-10-5", 2, patterns=10))["measured"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("noisy-board", "did you mean 'noisy-boards'"),
        ("--seed -1", "whole number from 0"),
        ("--train beats.csv", "both --train and --test"),
        ("--train narrow.csv --test narrow.csv", "has 7 inputs"),
        ("speed --train beats.csv --test beats.csv", "only the claim 21-10-5"),
        ("--figures beats.csv", "cannot make the folder"),
    ],
)
def test_bad_input_is_refused_before_any_run(command, folder, arguments, message):
    write_beats(folder / "beats.csv", 40)
    write_beats(folder / "narrow.csv", 40, inputs=7)
    outcome = command(f"reproduce {arguments}")
    assert (outcome.status, outcome.out) == (2, "") and message in outcome.err


def test_every_figure_is_drawn(tmp_path):
    from matplotlib.image import imread

    from chipsim.views.paper_figures import PaperFigures

    short = {name: altered(name, 2, patterns=256) for name in CLAIMS}
    measured = run_all([each for claim in short.values() for each in claim.experiments], 0)
    PaperFigures(tmp_path / "new", list(short.values()), []).draw(measured, 0)
    pictures = [imread(path) for path in (tmp_path / "new").iterdir()]
    assert len(pictures) == 17
    assert all(np.ptp(picture[..., :3], axis=-1).max() > 0.3 for picture in pictures)  # curves


def test_the_transfer_curves_have_the_papers_ranges():
    from chipsim.studies import bench

    volts, amperes = bench.synapse_curves()[15]
    assert np.interp([1.5, 2.5, 3, 3.5, 5], volts, amperes * 1e6) == pytest.approx(
        [-60, 0, 30, 60, 60], abs=1
    )
    assert bench.neuron_curves()[1][1][[0, -1]] == pytest.approx([0, 5], abs=0.01)


def test_jobs_come_back_in_order_from_other_processes(monkeypatch):
    def job(seconds):
        time.sleep(seconds)
        return seconds, os.getpid()

    waits = [0.2, 0, 0.1, 0]
    assert {pid for _, pid in parallel.map_jobs(job, waits)} == {os.getpid()}
    monkeypatch.setattr(parallel, "_WORKER_START_SECONDS", 0)
    done, workers = zip(*parallel.map_jobs(job, waits), strict=True)
    assert list(done) == waits
    assert os.getpid() not in workers or joblib.cpu_count() == 1
