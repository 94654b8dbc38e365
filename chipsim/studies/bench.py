"""The chip on the bench: the curves and waveforms that its paper shows."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from chipsim.kernels.compiler import Array
from chipsim.sim.rig import Rig
from chipsim.studies.chip_experiments import FOUR_IN_SOFTWARE, FOUR_ON_CHIP
from chipsim.trace.reader import read_trace

Curve = tuple[Array, Array]
XOR_HIDDEN, XOR_OUTPUT = (2, 3, 4, 5), 6
_LEVELS = np.linspace(-1, 1, 241)
_TRAINING_PATTERNS = 1000
_AVERAGED_PATTERNS = 16


class Waveforms(NamedTuple):
    """Signals on one grid of times, which starts with the first pattern."""

    times_us: Array
    signals: Mapping[str, Array]


def _driven(weight: int, gain: float, across: str, up: str) -> Curve:
    """Sweep neuron 0, which drives neuron 1 through one synapse, and probe two signals."""
    rig = Rig(settings={"anneal.final_gain": gain, "anneal.duration": "10us"}, without="mismatch")
    rig.write_weights([[0, weight], [weight, 0]])
    rig.anneal("mean-field")  # this leaves the gain at its final value
    points = []
    for level in _LEVELS:
        rig.clamp({0: level})
        rig.wait("10us")
        points.append((rig.probe(across), rig.probe(up)))
    xs, ys = np.transpose(points)
    return xs, ys


def neuron_curves() -> dict[float, Curve]:
    """Return output volts against input amperes, for some gains."""
    return {g: _driven(15, g, "chip0.node1", "chip0.neuron1") for g in (0.03, 0.1, 0.3, 1.0)}


def synapse_curves() -> dict[int, Curve]:
    """Return output amperes against input volts, for some weights."""
    return {w: _driven(w, 1, "chip0.neuron0", "chip0.node1") for w in range(15, -16, -5)}


def _record(rig: Rig, task: str, patterns: int, **lesson: Any) -> Waveforms:
    """Train, and record some patterns after that."""
    with tempfile.TemporaryDirectory() as folder:
        path, last = Path(folder, "bench.vcd"), _TRAINING_PATTERNS + patterns
        rig.train(
            task,
            patterns=last,
            trace=path,
            trace_patterns=(_TRAINING_PATTERNS, last),
            signals="controller.step,chip0.neuron*,chip0.gain,chip0.noise,chip0.volatility",
            **lesson,
        )
        changes = dict(read_trace(path))
    times, steps = changes["controller.step"]
    tick_ns = rig.machine.settings.tick_ns
    start_ns, end_ns = round(times[steps == 1][0] * 1e9), round(times[steps == 8][-1] * 1e9)
    grid_ns = np.arange(start_ns, end_ns + tick_ns, tick_ns)
    signals = {
        name: values[np.searchsorted(np.round(times * 1e9), grid_ns, side="right") - 1]
        for name, (times, values) in changes.items()
    }
    return Waveforms((grid_ns - start_ns) / 1e3, signals)


def xor_patterns(rule: str, anneal: str, patterns: int, seed: int) -> Waveforms:
    rig = Rig(seed=seed, die=seed, settings={"anneal.duration": anneal})
    return _record(rig, "xor", patterns, rule=rule, layers=(2, 4, 1), connect="direct")


def volatility_on_chip(seed: int) -> Curve:
    """Return a trained 4-4-4 network's mean volatility, against microseconds into a pattern."""
    four = FOUR_ON_CHIP
    rig = Rig(four.board, seed=seed, die=seed, settings=four.settings)
    times_us, signals = _record(
        rig, str(four.task), _AVERAGED_PATTERNS, rule=four.rule, layers=four.layers
    )
    volatility = signals["chip0.volatility"].reshape(_AVERAGED_PATTERNS, -1).mean(axis=0)
    return times_us[: volatility.size], volatility


def volatility_in_software(seed: int) -> Curve:
    """Return the same against the simulator's gain, by cutting its anneal short at each step."""
    four = FOUR_IN_SOFTWARE
    rig = Rig(four.board, seed=seed, settings=four.settings)
    rig.train(four.task, rule=four.rule, layers=four.layers, patterns=_TRAINING_PATTERNS)
    settings, inputs, bias = rig.machine.settings, four.layers[0], sum(four.layers)
    steps = np.arange(settings.whole("software.steps"))
    temperatures = (
        settings.real("software.temperature") / settings.real("software.cooling") ** steps
    )
    rows = 2.0 * (np.arange(2**inputs)[:, None] >> np.arange(inputs) & 1) - 1
    states = np.zeros((steps.size, len(rows), bias - inputs))
    for step in steps:
        rig.set({"software.steps": int(step) + 1})
        for index, row in enumerate(rows):
            rig.clamp(dict(enumerate(row)))
            rig.anneal(four.rule)
            states[step, index] = rig.read_states()[inputs:bias]
    return 1 / (2 * temperatures), 1 - np.mean(states**2, axis=(1, 2))
