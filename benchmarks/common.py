"""What the benchmarks share: running the command on one core, and the annealing peer."""

import json
import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

import numpy as np


class Run(NamedTuple):
    results: list[dict[str, Any]]
    seconds: float  # of the whole command, start-up included
    peak_mb: float


def use_one_core() -> None:
    """Keep this process, and the commands that it starts, on one core."""
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def chipsim(arguments: str) -> Run:
    began = time.perf_counter()
    command = [sys.executable, "-m", "chipsim", *arguments.split(), "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: chipsim {arguments}")
    results = [json.loads(line) for line in output.splitlines()]
    return Run(results, time.perf_counter() - began, usage.ru_maxrss / 1024)


def peer_anneals_a_second(spins: int, reads: int, sweeps: int = 100) -> float:
    """Time dwave-samplers' simulated annealing on all pairs, at its best of three calls."""
    import dimod
    from dwave.samplers import SimulatedAnnealingSampler

    couplings = np.triu(np.random.default_rng().integers(-15, 16, (spins, spins)), 1)
    model, sampler = dimod.BQM(couplings, "SPIN"), SimulatedAnnealingSampler()
    seconds = []
    for _ in range(3):
        began = time.perf_counter()
        sampler.sample(model, num_reads=reads, num_sweeps=sweeps)
        seconds.append(time.perf_counter() - began)
    return reads / min(seconds)


class Targets:
    """Prints each figure beside its target, and fails the script if any is missed."""

    def __init__(self) -> None:
        self.missed = 0

    def report(self, text: str, holds: bool) -> None:
        self.missed += not holds
        print(f"{'ok  ' if holds else 'MISS'} {text}", flush=True)

    def finish(self) -> None:
        sys.exit(1 if self.missed else 0)
