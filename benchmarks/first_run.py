"""The first run of a read-only install, which compiles the kernels, and the runs after it."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from common import Targets

import chipsim

MOST_FIRST_SECONDS, MOST_LATER_SECONDS = 30, 2
ON_THE_CHIP = "train xor"
COMMANDS = (
    ON_THE_CHIP,
    "train xor --trace xor.vcd",
    "train replication:8 --layers 8-40-8 --rule boltzmann --patterns 100",
    "train xor --board xor-boards",
    "train xor --board software",
)


class Run(NamedTuple):
    result: dict[str, Any]
    seconds: float
    announced: bool


def install(site: Path) -> None:
    shutil.copytree(Path(chipsim.__file__).parent, site / "chipsim")
    compileall.compile_dir(site, quiet=1)  # as pip does
    for path in site.rglob("*"):
        path.chmod(path.stat().st_mode & ~0o222)


def run(arguments: str, site: Path, cache: str, **variables: str) -> Run:
    began = time.perf_counter()
    ended = subprocess.run(
        [sys.executable, "-m", "chipsim", *arguments.split(), "--json"],
        cwd=site.parent,
        env=os.environ | {"PYTHONPATH": str(site), "NUMBA_CACHE_DIR": cache, **variables},
        capture_output=True,
        text=True,
    )
    seconds = time.perf_counter() - began
    if ended.returncode:
        sys.exit(f"failed: chipsim {arguments}\n{ended.stderr}")
    result = {**json.loads(ended.stdout), "wall_seconds": None}
    return Run(result, seconds, "compiling kernels" in ended.stderr)


def report(targets: Targets, label: str, firsts: list[Run], later: Run) -> None:
    first_seconds = max(first.seconds for first in firsts)
    targets.report(
        f"{label}: first {first_seconds:.1f} s, announced (under {MOST_FIRST_SECONDS} s)",
        first_seconds < MOST_FIRST_SECONDS and all(first.announced for first in firsts),
    )
    targets.report(
        f"  then {later.seconds:.2f} s, the same result, no compiling "
        f"(under {MOST_LATER_SECONDS} s)",
        later.seconds < MOST_LATER_SECONDS
        and not later.announced
        and all(first.result == later.result for first in firsts),
    )


def measure(site: Path, targets: Targets) -> None:
    install(site)
    installed = set(site.rglob("*"))
    for number, arguments in enumerate(COMMANDS):
        first, later = (run(arguments, site, f"cache{number}") for _ in range(2))
        report(targets, f"chipsim {arguments}", [first], later)
        generic = run(arguments, site, "generic", NUMBA_CPU_NAME="generic")
        targets.report("  the same result on a generic processor", generic.result == first.result)
    with ThreadPoolExecutor(2) as pool:
        pair = list(pool.map(lambda _: run(ON_THE_CHIP, site, "shared"), range(2)))
    report(targets, f"chipsim {ON_THE_CHIP}, twice at once", pair, run(ON_THE_CHIP, site, "shared"))
    # Permissions do not stop root.
    targets.report("nothing was written into the install", set(site.rglob("*")) == installed)


if __name__ == "__main__":
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        measure(Path(folder, "site"), targets)
    targets.finish()
