"""Prints the figures of docs/timing.md: `python -m benchmarks.timing [PART...]`."""

import contextlib
import sys
import tempfile

from benchmarks.common import Targets, use_one_core
from benchmarks.timing import calls, commands, rig_calls, rules, targets

TABLES = {"rules": rules, "commands": commands, "calls": calls, "rig": rig_calls}

use_one_core()
verdicts = Targets()
with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
    for name in sys.argv[1:] or ["targets", *TABLES]:
        if name == "targets":
            targets.check(verdicts)
        else:
            for place, row in enumerate(TABLES[name].table()):
                print("| " + " | ".join(row) + " |", flush=True)
                if not place:
                    print("|---" * len(row) + "|")
        print()
verdicts.finish()
