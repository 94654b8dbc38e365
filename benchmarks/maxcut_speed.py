"""Max-Cut: the time to the best cut, beside dwave-samplers' simulated annealing.

    python benchmarks/maxcut_speed.py FOLDER    the published graphs below that are in FOLDER
    python benchmarks/maxcut_speed.py           generated graphs, against the best cut seen

Each side makes one call for many anneals, set-up included, timed by the wall clock. The time
to the best cut is that of an anneal, times the anneals that find it with 99% confidence.
"""

import functools
import math
import statistics
import sys
import time
from pathlib import Path

import dimod
import numpy as np
from common import Targets, use_one_core
from dwave.samplers import SimulatedAnnealingSampler

import chipsim
from chipsim.spec.graph_file import read_graph

OPTIMA = {"g05_60.0": 536, "g05_80.0": 929, "pm1s_80.0": 79, "w01_100.0": 651}  # Biq Mac Library
G11_BEST = 564
SWEEPS = (5, 10, 20, 35, 50, 100, 200, 400, 1000)
ANNEALS, PEER_SWEEPS_A_CALL, REPEATS = 4000, 80_000, 3
WEIGHTS = {
    "ones": lambda random, shape: np.ones(shape),
    "signs": lambda random, shape: random.choice([-1.0, 1.0], shape),
    "whole": lambda random, shape: random.integers(-10, 11, shape),
    "positive": lambda random, shape: random.integers(1, 11, shape),
    "gaussian": lambda random, shape: np.rint(random.normal(0, 1e5, shape)),
}
FAMILIES = [
    (0.5, "ones"),
    (0.1, "ones"),
    (0.1, "signs"),
    (1.0, "signs"),
    (0.1, "whole"),
    (0.5, "positive"),
    (0.3, "gaussian"),
    ("torus", "signs"),
]


def generated(nodes, density, weights, seed):
    random = np.random.default_rng([seed, nodes])
    if density == "torus":
        side = round(math.sqrt(nodes))
        ring = np.roll(np.eye(side), 1, 0) + np.roll(np.eye(side), -1, 0)
        edges = np.kron(ring, np.eye(side)) + np.kron(np.eye(side), ring)
    else:
        edges = random.random((nodes, nodes)) < density
    upper = np.triu(edges * WEIGHTS[weights](random, edges.shape), 1)
    return upper + upper.T


def anneals_for_99(hits):
    """Return how many anneals find the best cut 99 times in 100.

    An anneal on the chips starts where the last one ended, so misses might come in runs. The count
    is therefore raised by any excess of misses after a miss.
    """
    after_a_miss = hits[1:][~hits[:-1]]
    chance = min(hits.mean(), after_a_miss.mean() if after_a_miss.size else 1)
    if chance == 0:
        return math.inf
    return 1 if chance >= 0.99 else math.log(0.01) / math.log1p(-chance)


def chip_cuts(weights, seed):
    began = time.perf_counter()
    cuts = chipsim.maxcut(weights, anneals=ANNEALS, seed=seed, without="all").cuts
    return np.array(cuts), time.perf_counter() - began


def peer_cuts(weights, sweeps, seed):
    model = dimod.BQM(np.triu(weights), "SPIN")
    reads = min(ANNEALS, PEER_SWEEPS_A_CALL // sweeps)
    began = time.perf_counter()
    samples = SimulatedAnnealingSampler().sample(
        model, num_reads=reads, num_sweeps=sweeps, seed=seed
    )
    seconds = time.perf_counter() - began
    return (weights.sum() / 2 - samples.record.energy) / 2, seconds


def seconds_to(best, calls):
    cuts, seconds = zip(*calls, strict=True)
    return min(seconds) / cuts[0].size * anneals_for_99(np.concatenate(cuts) >= best)


def race(name, weights, best=None):
    """Return the ratio of the times to the best cut, and a line that gives them."""
    solvers = {"chip": chip_cuts} | {n: functools.partial(peer_cuts, sweeps=n) for n in SWEEPS}
    calls = {key: [] for key in solvers}
    for seed in range(REPEATS):  # in turn, so that a busy spell slows both sides
        for key, solver in solvers.items():
            calls[key].append(solver(weights, seed=seed))
    best = best or max(cuts.max() for made in calls.values() for cuts, _ in made)
    seconds = {key: seconds_to(best, made) for key, made in calls.items()}
    sweeps = min(SWEEPS, key=seconds.get)
    ratio = seconds["chip"] / seconds[sweeps]
    return ratio, (
        f"{name}: {1e3 * seconds['chip']:.3f} ms against {1e3 * seconds[sweeps]:.3f} ms "
        f"at {sweeps} sweeps, a ratio of {ratio:.2f}"
    )


def published(folder, targets):
    for name, best in OPTIMA.items():
        weights = read_graph(str(folder / name)).weights
        ratio, text = race(name, weights, best)
        targets.report(f"{text} (at most 0.5)", ratio <= 0.5)
        found = sum(chipsim.maxcut(weights, seed=n, die=n).cut == best for n in range(100))
        targets.report(f"{name}: the defaults find {best} on {found} of 100 dies", found == 100)
    cuts = [chipsim.maxcut(folder / "G11", seed=n, die=n).cut for n in range(10)]
    text = f"G11: the defaults find {min(cuts)} to {max(cuts)} on 10 dies (within 2% of {G11_BEST})"
    targets.report(text, min(cuts) >= 0.98 * G11_BEST)


def unseen(targets):
    ratios = []
    for nodes in (50, 100):
        for seed, (density, weights) in enumerate(FAMILIES):
            name = f"{nodes} nodes, {density}, {weights}"
            ratio, text = race(name, generated(nodes, density, weights, seed))
            print(f"     {text}", flush=True)
            ratios.append(ratio)
    median = statistics.median(ratios)
    targets.report(f"median ratio {median:.2f} (at most 0.5)", median <= 0.5)


if __name__ == "__main__":
    use_one_core()
    chipsim.maxcut(np.zeros((2, 2)))  # loads the kernels
    targets = Targets()
    if len(sys.argv) > 1:
        published(Path(sys.argv[1]), targets)
    else:
        unseen(targets)
    targets.finish()
