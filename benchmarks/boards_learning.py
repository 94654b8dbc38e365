"""How well gradient rules and the XOR boards learn with default settings, on seeds from 0."""

import argparse
from pathlib import Path

import numpy as np
from common import Targets

import chipsim

PERTURBATION = "weight-perturbation"
# Task, board, rule, connections, and the least share of runs that must converge.
CASES = [
    ("xor", "xor-boards", PERTURBATION, None, 90),
    ("xor", "software", "recurrent-backprop", "recurrent", 80),
    ("xor", "software", PERTURBATION, "recurrent", 80),
    ("xor", "xor-boards", PERTURBATION, "recurrent", 80),
    ("delayed-xor", "software", PERTURBATION, "elman", 80),
    ("delayed-xor", "software", PERTURBATION, "continuous", 80),
    ("delayed-xor", "xor-boards", PERTURBATION, "elman", 80),
    ("delayed-xor", "xor-boards", PERTURBATION, "continuous", 80),
    ("xor", "xor-boards", "mean-field", None, 80),
    ("xor", "xor-boards", "boltzmann", None, 80),
    ("xor", "xor-boards", "noise-gain", None, 80),
    ("xor", "learning-chip", PERTURBATION, None, 80),
]
# Board, rule, and the least mean score on the test file.
HEARTBEAT_CASES = [
    ("software", "backprop", 84),
    ("software", PERTURBATION, 84),
    ("xor-boards", PERTURBATION, 80),
]
WIDEST_GAP = 1.5  # points between the two rules on software

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("heartbeats", nargs="?", type=Path, help="a folder with train.csv and test.csv")
parser.add_argument("--runs", type=int, default=100)
arguments = parser.parse_args()


def train_all(task, **options):
    return [chipsim.train(task, seed=n, die=n, **options).as_dict() for n in range(arguments.runs)]


def column(runs, key):
    return np.array([run[key] for run in runs])


targets = Targets()
for task, board, rule, connect, least in CASES:
    runs = train_all(task, board=board, rule=rule, connect=connect)
    share, first = 100 * column(runs, "converged").mean(), runs[0]
    targets.report(
        f"{task} {'-'.join(map(str, first['layers']))} {first['connect']}, {rule}, {board}: "
        f"{share:.0f}% of runs reach {first['criterion']}, "
        f"median {np.median(column(runs, 'patterns')):,.0f} patterns (target: {least}%)",
        share >= least,
    )
    if (task, board, rule, connect) == CASES[0][:4]:
        share = 100 * np.mean(column(runs, "mean_square_error") < 8)
        targets.report(
            f"  scored again with the weights frozen, {share:.0f}% are below 8 V^2 "
            f"(target: {least}%)",
            share >= least,
        )
if folder := arguments.heartbeats:
    scores = {}
    for board, rule, least in HEARTBEAT_CASES:
        options = {"test": folder / "test.csv", "layers": "21-10-5", "board": board, "rule": rule}
        runs = train_all(folder / "train.csv", **options)
        scores[board, rule] = correct = column(runs, "test_percent_correct")
        targets.report(
            f"heartbeats 21-10-5, {rule}, {board}: mean {correct.mean():.1f}% on the "
            f"test file, deviation {correct.std():.1f} (target: mean {least}%)",
            correct.mean() >= least,
        )
    gap = abs(scores["software", "backprop"].mean() - scores["software", PERTURBATION].mean())
    targets.report(
        f"heartbeats on software: the rules are {gap:.2f} points apart (target: {WIDEST_GAP})",
        gap <= WIDEST_GAP,
    )
targets.finish()
