"""What tracing real runs costs: speed against pyvcd and pywellen, memory, and a late window.

Exits with status 1 if a target is missed. Needs free temporary space for the large trace.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pywellen
from common import Targets, use_one_core
from vcd import VCDWriter

import chipsim
from chipsim.trace.reader import Trace
from chipsim.trace.recorder import Recorder

SPEED_RATIO_TARGET = 5
MEMORY_GROWTH_LIMIT_MB = 10
LATE_WINDOW_LIMIT = 1.15
REPEATS = 5
CHANGES_A_BATCH = 16_384
SMALL_MB = 50
# XOR on each: patterns that give about a million changes, and patterns for a run of some seconds.
MACHINES = {"learning-chip": (160, 30_000), "xor-boards": (850, 20_000)}


def best_cpu_seconds(*jobs: Callable[[], object]) -> list[float]:
    """Time the jobs in turn, so that a busy spell slows them all."""
    seconds = np.empty((REPEATS, len(jobs)))
    for repeat, number in np.ndindex(seconds.shape):
        began = time.process_time()
        jobs[number]()
        seconds[repeat, number] = time.process_time() - began
    return seconds.min(axis=0).tolist()


def train(board: str, patterns: int, path: Path | None = None, window: str = ":") -> dict:
    tracing = {"trace": path, "trace_patterns": window} if path else {}
    return chipsim.train("xor", board=board, patterns=patterns, **tracing).trace


class Replay:
    """The changes in a trace, for each writer to write again."""

    def __init__(self, path: Path) -> None:
        trace = Trace(path)
        self.signals = [trace.signal(name) for name in trace]
        pieces = [
            (times_ns.astype(np.int64), np.full(len(values), index), values)
            for index, times_ns, values in trace.pieces(list(trace))
        ]
        columns = list(map(np.concatenate, zip(*pieces, strict=True)))
        order = np.lexsort((columns[1], columns[0]))
        parts = np.split(order, range(CHANGES_A_BATCH, len(order), CHANGES_A_BATCH))
        self._batches = [[column[part] for column in columns] for part in parts]
        # pyvcd is given Python numbers, made outside its time.
        self._changes = [
            (time_ns, n, int(value) if self.signals[n].bits else value)
            for batch in self._batches
            for time_ns, n, value in zip(*(column.tolist() for column in batch), strict=True)
        ]

    def with_chipsim(self, path: Path) -> None:
        recorder = Recorder(path, self.signals)
        for batch in self._batches:
            recorder.add(*batch)
            recorder.flush(batch[0][-1])
        recorder.close(self._changes[-1][0])

    def with_pyvcd(self, path: Path) -> None:
        with path.open("w") as file, VCDWriter(file, timescale="1 ns") as writer:
            variables = [
                writer.register_var(*signal.name.split("."), signal.kind, size=signal.bits or 64)
                for signal in self.signals
            ]
            for time_ns, n, value in self._changes:
                writer.change(variables[n], time_ns, value)


def speed(targets: Targets, folder: Path, board: str, patterns: int) -> None:
    run, ours, theirs = (folder / f"{name}.vcd" for name in ("run", "chipsim", "pyvcd"))
    changes = train(board, patterns, run)["changes"]
    replay = Replay(run)
    seconds = best_cpu_seconds(
        partial(replay.with_chipsim, ours),
        partial(replay.with_pyvcd, theirs),
        partial(train, board, patterns, run),
        partial(train, board, patterns, run.with_suffix(".fst")),
    )
    our_trace, their_trace = chipsim.read_trace(ours), chipsim.read_trace(theirs)
    for signal in replay.signals:
        np.testing.assert_allclose(our_trace[signal.name], their_trace[signal.name], rtol=1e-6)
    our_rate, their_rate, vcd_rate, fst_rate = changes / 1e6 / np.array(seconds)
    targets.report(
        f"{board}: {changes:,} changes at {our_rate:.1f} million a second, pyvcd {their_rate:.2f}: "
        f"{our_rate / their_rate:.1f} times (target {SPEED_RATIO_TARGET})",
        our_rate / their_rate >= SPEED_RATIO_TARGET,
    )
    shrinking = run.stat().st_size / run.with_suffix(".fst").stat().st_size
    print(
        f"     the whole run: {vcd_rate:.1f} as VCD, {fst_rate:.1f} as FST, "
        f"{shrinking:.1f}x smaller"
    )


def read_with_pywellen(path: Path) -> None:
    for variable in pywellen.Waveform(str(path), multi_threaded=False).all_vars():
        np.array([change for change in variable.signal if not isinstance(change[1], str)], float)


def reading(path: Path) -> None:
    seconds = best_cpu_seconds(
        lambda: dict(chipsim.read_trace(path)), partial(read_with_pywellen, path)
    )
    ours, theirs = path.stat().st_size / 1e6 / np.array(seconds)
    print(f"     reading it into arrays: {ours:.0f} MB a second, pywellen {theirs:.0f}")


def late_window(targets: Targets, folder: Path, board: str, patterns: int) -> None:
    plain_s, traced_s = best_cpu_seconds(
        partial(train, board, patterns),
        partial(train, board, patterns, folder / "late.vcd", f"{patterns - 8}:{patterns}"),
    )
    targets.report(
        f"{board}: the last 8 of {patterns:,} patterns take {traced_s / plain_s:.2f} times the "
        f"{plain_s:.2f} s of no trace (limit {LATE_WINDOW_LIMIT})",
        traced_s / plain_s <= LATE_WINDOW_LIMIT,
    )


def _measured(job: Callable[[], object]) -> tuple[float, float]:
    job()
    usage = resource.getrusage(resource.RUSAGE_SELF)
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6, time.process_time()


def peak_mb_and_seconds(job: Callable[[], object]) -> tuple[float, float]:
    # A child of the fork server does not inherit this process's peak, as a spawned one does.
    with ProcessPoolExecutor(1, get_context("forkserver")) as process:
        return process.submit(_measured, job).result()


def memory(targets: Targets, path: Path, board: str, patterns: int, large_mb: float) -> None:
    """FST is given the same runs as VCD, and so makes smaller files."""
    mb_a_pattern = train(board, patterns, path.with_suffix(".vcd"))["size_bytes"] / 1e6 / patterns
    peaks_mb, texts = [], []
    for size_mb in (SMALL_MB, large_mb):
        run = partial(train, board, round(size_mb / mb_a_pattern), path)
        peaks_mb.append(peak_mb_and_seconds(run)[0])
        texts.append(f"{peaks_mb[-1]:.0f} MB for a trace of {path.stat().st_size / 1e6:,.0f} MB")
    targets.report(
        f"{board}, {path.suffix}: peak memory {', '.join(texts)}",
        peaks_mb[1] - peaks_mb[0] <= MEMORY_GROWTH_LIMIT_MB,
    )


def plotting(path: Path) -> None:
    for name, times in (("the first patterns", None), ("all", ":")):
        peak_mb, seconds = peak_mb_and_seconds(partial(chipsim.plot_trace, path, time=times))
        print(f"     plotting {name} of it: {seconds:.1f} s, {peak_mb:.0f} MB", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--large-mb", type=float, default=1000, help="size of the large trace")
    large_mb, targets = parser.parse_args().large_mb, Targets()
    use_one_core()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for board, (few, many) in MACHINES.items():
            speed(targets, folder, board, few)
            reading(folder / "run.vcd")
            late_window(targets, folder, board, many)
            memory(targets, folder / "large.vcd", board, few, large_mb)
            if board == "learning-chip":
                plotting(folder / "large.vcd")
                memory(targets, folder / "large.fst", board, few, large_mb)
    targets.finish()


if __name__ == "__main__":
    main()
