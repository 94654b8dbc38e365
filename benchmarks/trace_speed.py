"""Tracing speed against pyvcd on the same changes, and peak memory against the size of a trace.

Exits with status 1 if either misses its target. Needs free temporary space for the large trace.
"""

import argparse
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from vcd import VCDWriter

from chipsim.trace.reader import read_trace
from chipsim.trace.recorder import Recorder, TraceSummary
from chipsim.trace.signals import Signal

SPEED_RATIO_TARGET = 5
MEMORY_GROWTH_LIMIT_MB = 5
REPEATS = 5
TIMED_WINDOWS = 40
TICKS, TICK_NS = 400, 100
WINDOW_NS = TICKS * TICK_NS
NEURONS, WEIGHTS, LINES = 32, 2, 3
SIGNALS = [
    *(Signal(f"chip0.neuron{n}") for n in range(NEURONS)),
    *(Signal(f"chip0.w{n}_0", 5, signed=True) for n in range(WEIGHTS)),
    *(Signal(f"gpib.line{n}", 1) for n in range(LINES)),
]

Batch = tuple[np.ndarray, np.ndarray, np.ndarray]


def window_batches() -> list[Batch]:
    """Return what a chip and a bus report for one window. Every entry is a real change."""
    ticks = np.arange(TICKS)[:, np.newaxis]
    volts = np.random.default_rng(0).uniform(0, 5, (TICKS, NEURONS))
    chip = np.hstack([volts, (ticks + np.arange(WEIGHTS)) % 31 - 15])
    bus = (ticks + np.arange(LINES)) % 2.0
    return [
        (
            np.repeat(ticks * TICK_NS + offset_ns, values.shape[1]),
            np.tile(first_id + np.arange(values.shape[1], dtype=np.int32), TICKS),
            values.ravel(),
        )
        for values, first_id, offset_ns in [(chip, 0, 0), (bus, NEURONS + WEIGHTS, 30)]
    ]


def record(path: Path, batches: list[Batch], windows: int) -> TraceSummary:
    recorder = Recorder(path, SIGNALS)
    for start_ns in range(0, windows * WINDOW_NS, WINDOW_NS):
        for times_ns, ids, values in batches:
            recorder.add(times_ns + start_ns, ids, values)
        recorder.flush(start_ns + WINDOW_NS)
    return recorder.close(windows * WINDOW_NS)


def time_chipsim(path: Path, batches: list[Batch]) -> float:
    started = time.perf_counter()
    record(path, batches, TIMED_WINDOWS)
    return time.perf_counter() - started


def time_pyvcd(path: Path, batches: list[Batch]) -> float:
    """pyvcd is given the changes already sorted and as Python numbers, outside its time."""
    with path.open("w") as file, VCDWriter(file, timescale="1 ns") as writer:
        variables = [
            writer.register_var(
                *signal.name.split("."),
                "real" if not signal.bits else "integer" if signal.signed else "wire",
                size=signal.bits or 64,
            )
            for signal in SIGNALS
        ]
        columns = zip(*batches, strict=True)
        changes = [
            (variables[n], int(time_ns), int(value) if SIGNALS[n].bits else float(value))
            for time_ns, n, value in sorted(zip(*map(np.concatenate, columns), strict=True))
        ]
        started = time.perf_counter()
        for start_ns in range(0, TIMED_WINDOWS * WINDOW_NS, WINDOW_NS):
            for variable, time_ns, value in changes:
                writer.change(variable, start_ns + time_ns, value)
    return time.perf_counter() - started


def speed_holds(folder: Path) -> tuple[bool, float]:
    """Compare the writers, and also return the bytes that chipsim writes for one window."""
    batches = window_batches()
    ours, theirs = folder / "chipsim.vcd", folder / "pyvcd.vcd"
    summary = record(ours, batches, TIMED_WINDOWS)
    rounds = [(time_chipsim(ours, batches), time_pyvcd(theirs, batches)) for _ in range(REPEATS)]
    our_trace, their_trace = read_trace(ours), read_trace(theirs)
    for name in ("chip0.neuron3", "chip0.w1_0", "gpib.line2"):
        np.testing.assert_allclose(our_trace[name], their_trace[name], rtol=1e-6)

    our_s, their_s = np.min(rounds, axis=0)
    print(f"{summary.changes:,} changes, {NEURONS / len(SIGNALS):.0%} reals, best of {REPEATS}")
    print(f"  chipsim {summary.changes / our_s:12,.0f} changes a second")
    print(f"  pyvcd   {summary.changes / their_s:12,.0f} changes a second")
    print(f"  ratio   {their_s / our_s:12.1f} (target: at least {SPEED_RATIO_TARGET})")
    return their_s / our_s >= SPEED_RATIO_TARGET, summary.size_bytes / TIMED_WINDOWS


def peak_memory_mb(path: Path, windows: int) -> tuple[float, float]:
    """Record a trace; return its size and this process's peak memory."""
    summary = record(path, window_batches(), windows)
    peak_bytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return summary.size_bytes / 1e6, peak_bytes * (1 if sys.platform == "darwin" else 1024) / 1e6


def memory_holds(folder: Path, large_windows: int) -> bool:
    peaks_mb = []
    for windows in (TIMED_WINDOWS, large_windows):
        # A child of the fork server does not inherit this process's peak, as a spawned one does.
        with ProcessPoolExecutor(1, get_context("forkserver")) as process:
            size_mb, peak_mb = process.submit(peak_memory_mb, folder / "m.vcd", windows).result()
        print(f"a trace of {size_mb:6,.0f} MB: peak memory {peak_mb:.0f} MB")
        peaks_mb.append(peak_mb)
    growth_mb = peaks_mb[1] - peaks_mb[0]
    print(f"  growth {growth_mb:.1f} MB (target: at most {MEMORY_GROWTH_LIMIT_MB})")
    return growth_mb <= MEMORY_GROWTH_LIMIT_MB


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-mb", type=float, default=1000, help="size of the large trace")
    large_bytes = parser.parse_args().large_mb * 1e6
    with tempfile.TemporaryDirectory() as folder:
        fast, window_bytes = speed_holds(Path(folder))
        flat = memory_holds(Path(folder), round(large_bytes / window_bytes))
    return 0 if fast and flat else 1


if __name__ == "__main__":
    sys.exit(main())
