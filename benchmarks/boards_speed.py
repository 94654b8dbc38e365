"""The boards' pace against a plain numpy loop, and against the hardware's own time."""

import tempfile
import time
from pathlib import Path

import numpy as np
from common import Targets, chipsim, use_one_core

import chipsim as library

LAYERS = 21, 10, 5


def numpy_patterns_a_second(inputs, targets, patterns=1500):
    """Ideal weight perturbation, with one forward pass for each weight."""
    random = np.random.default_rng()
    first = random.uniform(-0.3, 0.3, (LAYERS[1], LAYERS[0] + 1))
    second = random.uniform(-0.3, 0.3, (LAYERS[2], LAYERS[1] + 1))
    hidden = np.ones(LAYERS[1] + 1)

    def error(row, target):
        hidden[:-1] = np.tanh(first @ row)
        miss = np.tanh(second @ hidden) - target
        return miss @ miss

    rows = np.column_stack([inputs, np.ones(len(inputs))])
    began = time.perf_counter()
    for pattern in range(patterns):
        row, target = rows[pattern % len(rows)], targets[pattern % len(rows)]
        baseline, steps = error(row, target), []
        for weights in (first.ravel(), second.ravel()):
            step = np.empty(weights.size)
            for k in range(weights.size):
                weights[k] += 1e-5
                step[k] = error(row, target) - baseline
                weights[k] -= 1e-5
            steps.append((weights, step))
        for weights, step in steps:
            weights -= 0.03 / 1e-5 * step
    return patterns / (time.perf_counter() - began)


def wait_seconds(duration):
    rig = library.Rig("xor-boards")
    began = time.perf_counter()
    for _ in range(100):
        rig.wait(duration)
        rig.read_states()
    return (time.perf_counter() - began) / 100


use_one_core()
targets = Targets()
random = np.random.default_rng()
classes = np.arange(120) % LAYERS[2]
inputs = random.normal(size=(LAYERS[2], LAYERS[0]))[classes] + 2 * random.normal(size=(120, 21))
with tempfile.TemporaryDirectory() as folder:
    table = Path(folder, "clusters.csv")
    table.write_text(
        "".join(f"{','.join(map(str, x))},c{k}\n" for x, k in zip(inputs, classes, strict=True))
    )
    train = f"train {table} --board xor-boards --layers 21-10-5"
    chipsim(f"{train} --patterns 1")  # compiles
    peer = numpy_patterns_a_second(inputs / 6, 1.6 * np.eye(LAYERS[2])[classes] - 0.8)
    pace = 100_000 / chipsim(f"{train} --patterns 100000").seconds
targets.report(
    f"21-10-5: {pace:,.0f} patterns/s with start-up, "
    f"{pace / peer:.1f} times numpy's {peer:,.0f} (target 5)",
    pace >= 5 * peer,
)
run = chipsim("train xor --board xor-boards --patterns 300000")
ratio = run.results[0]["hardware_seconds"] / run.seconds
targets.report(
    f"2-2-1: {ratio:.0f} times faster than the hardware, with start-up (target 20)", ratio >= 20
)
wait_seconds("1s")
second, year = wait_seconds("1s"), wait_seconds("365d")
targets.report(
    f"a wait and a reading: {second * 1e6:.0f} us for a second, {year * 1e6:.0f} us for a year",
    year < 2 * second,
)
targets.finish()
