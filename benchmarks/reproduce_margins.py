"""How often `chipsim reproduce` would fail a seed: real seeds, and tables resampled from them."""

import argparse
import time
from collections import Counter

import numpy as np
from common import Targets

from chipsim.studies.beats import load_beats
from chipsim.studies.experiment import Runs, run_all
from chipsim.studies.reproduce import choose_claims

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("claims", nargs="*")
parser.add_argument("--first", type=int, default=100, help="the first seed")
parser.add_argument("--seeds", type=int, default=10)
parser.add_argument("--tables", type=int, default=2000)
arguments = parser.parse_args()


def failed(claims, measured):
    return [claim.name for claim in claims if not claim.row(measured)["holds"]]


targets, pools = Targets(), {}
claims = choose_claims(arguments.claims, load_beats(arguments.first))
for seed in range(arguments.first, arguments.first + arguments.seeds):
    began = time.perf_counter()
    measured = run_all([each for claim in claims for each in claim.experiments], seed)
    names, seconds = failed(claims, measured), time.perf_counter() - began
    targets.report(f"seed {seed}: {len(names)} claims fail {names}, {seconds:.0f} s", not names)
    for experiment, runs in measured.items():
        pools.setdefault(experiment, []).extend(runs.results)

random, failures, failed_tables = np.random.default_rng(), Counter(), 0
for _ in range(arguments.tables):
    # Experiments with as many runs take the same draw, which keeps their runs in pairs.
    draws = {each.runs: random.integers(len(pool), size=each.runs) for each, pool in pools.items()}
    table = {each: Runs(each, [pool[i] for i in draws[each.runs]]) for each, pool in pools.items()}
    names = failed(claims, table)
    failures.update(names)
    failed_tables += bool(names)
percent = 100 * failed_tables / arguments.tables
targets.report(
    f"{percent:.2f}% of {arguments.tables:,} resampled tables fail (target: under 1%) "
    f"{dict(failures)}",
    percent < 1,
)
targets.finish()
