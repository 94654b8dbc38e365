"""What several test files share."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import numpy as np

import chipsim

ANNEALS = ("mean-field", "boltzmann", "noise-gain")
FAST = {"anneal.duration": "10us"}
TICK_S = 100e-9
UNIT_A = 4e-6


def over_seeds(run, count=100):
    """Return `run(seed)` for seeds counting up from 0. Kernels release the GIL."""
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(run, range(count)))


def value_at(signal, times_s):
    """Return a traced signal's values at these times, allowing for their rounding."""
    changes_s, values = signal
    return values[np.searchsorted(changes_s, np.asarray(times_s) + 1e-10) - 1]


def watch_anneal(rig, kind, names):
    """Anneal once. Return the signals after each of its ticks, a column each."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "anneal.vcd")
        with rig.trace(path, signals=["controller.step", *names]):
            rig.anneal(kind)
        trace = chipsim.read_trace(path)
        changes_s, steps = trace["controller.step"]
        (start,) = np.flatnonzero(steps == 3)
        ticks = round((changes_s[start + 1] - changes_s[start]) / TICK_S)
        times_s = changes_s[start] + TICK_S * np.arange(1, ticks + 1)
        return np.column_stack([value_at(trace[name], times_s) for name in names])


def of_neurons(kind, neurons):
    return [f"chip{neuron // 32}.{kind}{neuron % 32}" for neuron in neurons]


def noise_samples(count, seed=0, neurons=32, settings=None):
    """Return the sources' first samples, with unit variance, as seen on nodes with no lag."""
    steady = {
        "anneal.duration": f"{count * 100}ns",
        "anneal.noise": "4uA",
        "anneal.noise_fall": 1,
        "chip.settling_time": "1ns",
        "chip.neurons": max(neurons, 32),
    }
    rig = chipsim.Rig(seed=seed, without="mismatch", settings=steady | (settings or {}))
    return watch_anneal(rig, "boltzmann", of_neurons("node", range(neurons))) / UNIT_A


def one_step_at_a_time(rows):
    def controller(driver):
        for row in rows:
            yield from driver.release_outputs()
            yield from driver.present_inputs(row)
            yield from driver.anneal()
            yield from driver.latch_student()
            yield from driver.read_outputs()
            yield from driver.clamp_outputs()
            yield from driver.latch_teacher()
            yield from driver.adjust_weights()

    return controller


def symmetric(size, pairs):
    """Return a weight matrix from {(i, j): weight}."""
    weights = np.zeros((size, size), int)
    for (i, j), weight in pairs.items():
        weights[i, j] = weights[j, i] = weight
    return weights


@contextmanager
def room_for(size_bytes):
    """Fail any write that takes a file past this size, as a full disk would. POSIX only."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size_bytes, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
