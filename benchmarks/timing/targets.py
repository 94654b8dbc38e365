"""The everyday waits that have a target, and what a million rows add to a run."""

import chipsim
from benchmarks.timing import clock, commands, inputs
from chipsim.spec.task import load_task
from tests.support import one_step_at_a_time

_STEPPED_PATTERNS = 5000
_LONG_TABLE = (21, 5, 5), 1_000_000


def _stepping_pace():
    rig = chipsim.Rig(settings={"anneal.duration": "10us"})
    rig.load("replication:6")
    rows = rig.order(_STEPPED_PATTERNS)
    return len(rows) / clock.median(lambda: rig.run(one_step_at_a_time(rows)), 3)


def check(targets):
    for arguments, limit in [("--help", 0.3), ("train xor", 2)]:
        seconds = clock.median(lambda arguments=arguments: commands.run(arguments), 7)
        targets.report(f"chipsim {arguments}: {seconds:.2f} s (target {limit})", seconds < limit)
    pace = _stepping_pace()
    targets.report(f"eight steps from Python: {pace:,.0f} patterns/s (target 10,000)", pace >= 1e4)

    layers, rows = _LONG_TABLE
    path = inputs.table_file(layers, rows)
    reading = clock.median(lambda: load_task(path))
    task = load_task(path)
    rig = chipsim.Rig(layers=layers)
    rig.train(task, patterns=0)
    epoch = clock.once(lambda: rig.train(task, patterns=rows))
    rig.save("long.ckpt")
    for name, seconds in {
        "reading a million rows": reading,
        "scoring": clock.median(lambda: rig.score(task)),
        "loading the weights": clock.median(
            lambda: chipsim.train(task, load="long.ckpt", patterns=1)
        ),
        "plotting": clock.median(
            lambda: chipsim.train(task, layers=layers, patterns=1000, plot="long.png")
        ),
    }.items():
        targets.report(
            f"{name}: {seconds:.2f} s, for one epoch of {epoch:.0f} s", seconds < epoch / 2
        )
