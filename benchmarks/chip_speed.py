"""The chip's pace against dwave-samplers and against the silicon, and its memory in a long run."""

from common import Targets, chipsim, peer_anneals_a_second, use_one_core

TRAIN = "train replication:8 --layers 8-15-8 --connect full --set anneal.duration=10us"
SILICON_PATTERNS_A_SECOND = 100_000
PATTERNS = 2_000_000

use_one_core()
targets = Targets()
chipsim(f"{TRAIN} --patterns 1")  # compiles
for rule in ("mean-field", "boltzmann", "noise-gain"):
    peer = peer_anneals_a_second(32, reads=5_000)
    pace = PATTERNS / chipsim(f"{TRAIN} --rule {rule} --patterns {PATTERNS}").seconds
    targets.report(
        f"{rule}: {pace:,.0f} patterns/s with start-up, {pace / peer:.1f} times the peer's "
        f"{peer:,.0f} anneals/s (target 8), {pace / SILICON_PATTERNS_A_SECOND:.1f} times the chip",
        pace >= 8 * peer,
    )
short, long = (chipsim(f"{TRAIN} --patterns {count}").peak_mb for count in (10_000, 10_000_000))
targets.report(
    f"memory: {short:.0f} MB for 10,000 patterns, {long:.0f} MB for ten million (target 300)",
    long < 300,
)
targets.finish()
