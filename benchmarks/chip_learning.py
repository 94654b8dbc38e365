"""How well the chip learns with default settings, on seeds counting up from 0."""

import argparse
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from common import Targets

import chipsim

# Task, rule, the figure that has a target, and its least value.
CASES = [
    ("xor", "mean-field", "perfect", 90),
    ("xor", "boltzmann", "perfect", 90),
    ("xor", "noise-gain", "perfect", 90),
    ("replication:4", "mean-field", "perfect", 80),
    ("replication:6", "mean-field", "mean", 85),
    ("replication:6", "boltzmann", "mean", 65),
    ("parity:6", "mean-field", "mean", 75),
]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("heartbeats", nargs="?", type=Path, help="a folder with train.csv and test.csv")
parser.add_argument("--runs", type=int, default=100)
parser.add_argument("--threads", type=int, default=2)
arguments = parser.parse_args()


def train_all(task, vary_die, **options):
    def train(seed):
        return chipsim.train(task, seed=seed, die=seed * vary_die, **options).as_dict()

    with ThreadPoolExecutor(arguments.threads) as pool:
        results = list(pool.map(train, range(arguments.runs)))
    return {key: [result[key] for result in results] for key in results[0]}


targets = Targets()
for vary_die, dies in enumerate(("die 0", "a die a run")):
    for task, rule, figure, least in CASES:
        runs = train_all(task, vary_die, rule=rule)
        correct, wrong_bits = np.array(runs["percent_correct"]), np.mean(runs["hamming_error"])
        figures = {"perfect": 100 * np.mean(correct == 100), "mean": correct.mean()}
        targets.report(
            f"{task}, {rule}, {dies}: {figures['perfect']:.0f}% of runs perfect, "
            f"mean {figures['mean']:.1f}% correct, {wrong_bits:.3f} wrong bits, "
            f"median {np.median(runs['patterns']):,.0f} patterns (target: {figure} {least}%)",
            figures[figure] >= least and wrong_bits < 1,
        )
    if folder := arguments.heartbeats:
        runs = train_all(folder / "train.csv", vary_die, test=folder / "test.csv", layers="21-5-5")
        correct = np.array(runs["test_percent_correct"])
        targets.report(
            f"heartbeats 21-5-5, {dies}: mean {correct.mean():.1f}% on the test file, "
            f"deviation {correct.std():.1f} (target: mean 65%)",
            correct.mean() >= 65,
        )
targets.finish()
