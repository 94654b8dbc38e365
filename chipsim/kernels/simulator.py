"""The paper's software simulator: whole-number weights, and neurons updated one after another.

It plays the same instructions as the chip. A RAMP is some sweeps at one gain and one noise level.
"""

import math

import numpy as np

from chipsim.kernels import keyed
from chipsim.kernels.compiler import Array, Record, inner, kernel, unsigned
from chipsim.kernels.instructions import (
    ADJUST,
    CAPTURE,
    CLAMP,
    INPUTS,
    LATCH,
    RAMP,
    RELEASE,
    STUDENT,
    TEACHER,
)

SIMULATOR = np.dtype(
    [
        ("inputs", np.int64),
        ("outputs", np.int64),
        ("first_output", np.int64),
        ("max_weight", np.int64),
        ("stream", np.int64),
        ("drawn", np.int64),
        ("adjustments", np.int64),
    ]
)
NEURON = np.dtype([("state", np.float64), ("clamped", np.int64), ("signs", np.int64, (2,))])


# For each free neuron during an anneal: its sum over the clamped neurons that come before
# its first free source, and that source.
HEAD_START = np.dtype([("net", np.float64), ("first", np.int64)])


@inner
def _sum_fixed_inputs(neurons: Array, conductances: Array, head_starts: Array) -> None:
    for i in range(neurons.size):
        if not neurons[i].clamped:
            net, j = 0.0, 0
            while j < neurons.size and (neurons[j].clamped or not conductances[i, j]):
                net += conductances[i, j] * neurons[j].state
                j += 1
            head_starts[i].net, head_starts[i].first = net, j


@inner
def _sweep(
    core: Record, neurons: Array, conductances: Array, head_starts: Array, gain: float, noise: float
) -> None:
    for i in range(neurons.size):
        if neurons[i].clamped:
            continue
        net = head_starts[i].net
        for j in range(head_starts[i].first, neurons.size):
            net += conductances[i, unsigned(j)] * neurons[unsigned(j)].state
        if noise:
            # Logistic noise before an infinite gain is the paper's equation 1, with T = noise.
            core.drawn += 1
            chance = keyed.uniform(core.stream, core.drawn)
            net += noise * math.log(chance / (1.0 - chance))
        if math.isinf(gain):
            neurons[i].state = 1.0 if net > 0 else -1.0
        else:
            neurons[i].state = 1.0 - 2.0 / (1.0 + math.exp(2.0 * gain * net))


@inner
def _adjust(
    core: Record, neurons: Array, weights: Array, links: Array, conductances: Array, decay: bool
) -> None:
    for i in range(neurons.size):
        for j in range(neurons.size):
            if links[i, j] or links[j, i]:
                teacher = neurons[i].signs[TEACHER] == neurons[j].signs[TEACHER]
                student = neurons[i].signs[STUDENT] == neurons[j].signs[STUDENT]
                weight = weights[i, j] + int(teacher) - int(student)
                weight = min(max(weight, -core.max_weight), core.max_weight)
                weights[i, j] = weight - (min(max(weight, -1), 1) if decay else 0)
                conductances[i, j] = weights[i, j] * links[i, j]


@kernel
def play(
    cores: Array,
    neurons: Array,
    weights: Array,
    links: Array,
    conductances: Array,
    head_starts: Array,
    program: Array,
    words: Array,
    captures: Array,
) -> None:
    """Play the program once for each word: a pattern's inputs, and then its targets."""
    core = cores[0]
    for position in range(words.shape[0]):
        for index in range(program.size):
            instruction = program[index]
            operation = instruction.operation
            if operation == RAMP:
                if not index or program[index - 1].operation != RAMP:
                    _sum_fixed_inputs(neurons, conductances, head_starts)
                gain, noise = instruction.gain, instruction.noise
                for _ in range(instruction.ticks):
                    _sweep(core, neurons, conductances, head_starts, gain, noise)
            elif operation in (RELEASE, CLAMP):
                of_inputs = instruction.operand == INPUTS
                for k in range(core.inputs if of_inputs else core.outputs):
                    neuron = neurons[k if of_inputs else core.first_output + k]
                    neuron.clamped = operation == CLAMP
                    if neuron.clamped:
                        neuron.state = words[position, k if of_inputs else core.inputs + k]
            elif operation == LATCH:
                for i in range(neurons.size):
                    neurons[i].signs[instruction.operand] = neurons[i].state > 0
            elif operation == CAPTURE:
                for k in range(core.outputs):
                    captures[position, k] = neurons[core.first_output + k].state
            elif operation == ADJUST:
                core.adjustments += 1
                period = instruction.operand
                decay = period > 0 and core.adjustments % period == 0
                _adjust(core, neurons, weights, links, conductances, decay)
