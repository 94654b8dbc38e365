"""A cascade's pace against dwave-samplers, and how its time and memory grow with its tiles."""

import argparse

from common import Run, Targets, chipsim, peer_anneals_a_second, use_one_core

# Neurons, patterns, the peer's anneals, and the least ratio to its pace.
CASES = [(64, 1_000_000, 10_000, 8), (256, 100_000, 1_500, 8), (1024, 8_000, 200, 5)]
GROWTH_PATTERNS = 2_000
MOST_GROWTH = 1.3  # of the cost of a tile, from 1,024 to 2,048 neurons; allows for caches

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--share", type=float, default=1, help="of the patterns, for a quick look")
share = parser.parse_args().share


def train(neurons: int, patterns: int, options: str = "--connect full --no-weights") -> Run:
    return chipsim(
        f"train replication:8 --board cascade --layers 8-{neurons - 17}-8 {options} "
        f"--set anneal.duration=10us --patterns {patterns}"
    )


def tiles_of(run: Run) -> int:
    """A synapse chip fills two tiles of the matrix, one for each direction."""
    return sum(1 + ("_" in chip) for chip in run.results[0]["chips"])


use_one_core()
targets = Targets()
empty_mb = min(train(64, 1).peak_mb for _ in range(2))  # the first compiles
for neurons, patterns, reads, least in CASES:
    count = round(patterns * share)
    for rule in ("mean-field", "boltzmann", "noise-gain"):
        peer = peer_anneals_a_second(neurons, max(round(reads * share), 1))
        pace = count / train(neurons, count, f"--connect full --no-weights --rule {rule}").seconds
        targets.report(
            f"{neurons:,} neurons, {rule}: {pace:,.0f} patterns/s with start-up and scoring, "
            f"{pace / peer:.1f} times the peer's {peer:,.0f} anneals/s (target {least})",
            pace >= least * peer,
        )

costs = {}
for neurons, connect in [(512, "full"), (1024, "full"), (2048, "full"), (2048, "layered")]:
    run = train(neurons, round(GROWTH_PATTERNS * share), f"--connect {connect}")
    costs[neurons, connect] = run.seconds / tiles_of(run), (run.peak_mb - empty_mb) / tiles_of(run)
    targets.report(
        f"{neurons:,} neurons, {connect}, printing the weights: {tiles_of(run):,} tiles, "
        f"{run.seconds:.1f} s, {run.peak_mb:.0f} MB (target 500)",
        run.peak_mb < 500,
    )
for name, small, large in zip(
    ("time", "memory"), costs[1024, "full"], costs[2048, "full"], strict=True
):
    targets.report(
        f"{name} a tile: {large / small:.2f} times as much at 2,048 neurons as at 1,024 "
        f"(target {MOST_GROWTH})",
        large <= MOST_GROWTH * small,
    )
targets.finish()
