"""Ablations: against single runs, and with one impairment made ruinous."""

import csv
from pathlib import Path
from statistics import mean

import pytest

import chipsim
from chipsim.views.ablation_plot import ablation_figure

IMPAIRMENTS = {"mismatch", "leakage", "refresh-noise", "adc-noise"}
HERE = {"jobs": 1, "keep_in": "kept"}

pytestmark = pytest.mark.usefixtures("folder")


def test_costs_are_differences_between_single_runs_on_the_same_seeds():
    options = {"board": "xor-boards", "patterns": 250, "settings": {"rule.initial_weight": "1V"}}
    lines = chipsim.ablate("xor", dies=3, seed=7, csv="runs.csv", **options, **HERE)

    def score(without):
        return mean(
            chipsim.train("xor", die=n, seed=7 + n, without=without, **options).percent_correct
            for n in range(3)
        )

    all_on, all_off = score([]), score("all")
    assert {line["impairment"] for line in lines} == IMPAIRMENTS
    for line in lines:
        name = line["impairment"]
        among_others, alone = score(name) - all_on, all_off - score(IMPAIRMENTS - {name})
        assert line["cost_among_others"] == pytest.approx(among_others)
        assert line["cost_alone"] == pytest.approx(alone)
        assert line["cost"] == pytest.approx((among_others + alone) / 2)
    costs = [line["cost"] for line in lines]
    assert costs == sorted(costs, reverse=True) and any(costs)
    rows = list(csv.DictReader(Path("runs.csv").read_text().splitlines()))
    assert (len(rows), len({row["impairments"] for row in rows})) == (30, 10)
    bars = ablation_figure(lines).axes[0].patches
    assert [bar.get_width() for bar in bars[4:]] == [line["cost_alone"] for line in lines]


@pytest.mark.parametrize(
    ("setting", "culprit"),
    [("capacitor.leakage=10uA", "leakage"), ("mismatch.neuron_offset=100V", "mismatch")],
)
def test_a_ruinous_impairment_is_ranked_first(command, setting, culprit):
    outcome = command(
        f"ablate xor --board xor-boards --set {setting} --set rule.budget=1200 --dies 2 "
        "--without refresh-noise --jobs 1 --keep-in kept --json"
    )
    first = outcome.lines[0]
    assert (first["rank"], first["impairment"], len(outcome.lines)) == (1, culprit, 3)
    assert (first["all_on"]["yield"], first["off_alone"]["yield"]) == (0, 1)


def test_the_table_says_when_a_cost_may_be_luck(command):
    outcome = command("ablate xor --dies 2 --jobs 1 --keep-in kept --plot costs.svg")
    assert "threshold of 90" in outcome.out
    assert "No cost stands out from luck" in outcome.out
    assert Path("costs.svg").stat().st_size


@pytest.mark.parametrize("options", [{"board": "software"}, {"without": "all"}])
def test_a_machine_with_nothing_to_switch_off_is_refused(options):
    with pytest.raises(chipsim.SpecError, match="no impairment that is switched on"):
        chipsim.ablate("xor", **options, **HERE)
