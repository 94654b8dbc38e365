"""Two sweeps on two cores, what a second worker gains, and the cost of setting up a run."""

import os
import tempfile
import time

from common import Targets, chipsim

from chipsim.sim import whole_run
from chipsim.sim.request import Request
from chipsim.sim.run_options import RunOptions

BITS = "sweep replication:6 --vary chip.weight_bits=2,3,4,5 --dies 50"
DROOP = (
    "sweep xor --board xor-boards --vary refresh.period=1ms,100ms,10s "
    "--vary capacitor.leakage=100pA,10nA,1uA --dies 20"
)
LONG = "sweep replication:6 --vary chip.weight_bits=3,4 --dies 50 --patterns 20000"
SET_UPS = 200

os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
targets = Targets()
for task, board in (("replication:6", "learning-chip"), ("xor", "xor-boards")):
    chipsim(f"train {task} --board {board}")  # compiles
    whole_run.check(Request(task=task, board=board), RunOptions())
    began = time.process_time()
    for die in range(SET_UPS):
        whole_run.check(Request(task=task, board=board, die=die), RunOptions())
    each_ms = 1e3 * (time.process_time() - began) / SET_UPS
    targets.report(f"setting up {task} on {board}: {each_ms:.2f} ms (target 5)", each_ms < 5)

with tempfile.TemporaryDirectory() as empty:  # so that no interrupted sweep gives a head start
    for arguments, sound, broken in (
        (BITS, (4,), (2,)),
        (DROOP, ("100ms", "10nA"), ("10s", "10nA")),
    ):
        run = chipsim(f"{arguments} --keep-in {empty}")
        yields = {tuple(line["settings"].values()): line["yield"] for line in run.results}
        targets.report(f"{arguments}: {run.seconds:.1f} s (target 30)", run.seconds < 30)
        targets.report(
            f"  yield {yields[sound]:.0%} at {sound}, {yields[broken]:.0%} at {broken}",
            yields[sound] > 0.5 > yields[broken],
        )
    one, two = (chipsim(f"{LONG} --keep-in {empty} --jobs {jobs}") for jobs in (1, 2))
gain = one.seconds / two.seconds
targets.report(
    f"one worker {one.seconds:.1f} s, two {two.seconds:.1f} s: {gain:.2f} times (target 1.7)",
    gain >= 1.7,
)
targets.report("one worker and two give the same results", one.results == two.results)
targets.finish()
