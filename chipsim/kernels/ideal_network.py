"""The software board's network for gradient rules: exact arithmetic, no noise and no time.

Links are sorted by the neuron that they feed: those of neuron i are `starts[i]` to `starts[i + 1]`.
`knobs` holds the weights, and then what is injected at each neuron's node. `states` holds the
neurons, and then their Elman copies.
"""

import math

import numpy as np

from chipsim.kernels.compiler import Array, Record, inner, kernel

FORWARD, RELAXING, CONTINUOUS = range(3)
_RUNAWAY_ERROR = 1e12
_UNKNOWN = -1  # which neuron a trial nudged, where it is not just one
IDEAL = np.dtype(
    [
        ("dynamics", np.int64),
        ("logistic", np.int64),  # else tanh
        ("has_copies", np.int64),
        ("inputs", np.int64),
        ("outputs", np.int64),
        ("bias", np.int64),
        ("relaxation", np.float64),  # share of the way to its aim that a neuron moves in a step
        ("error_relaxation", np.float64),
        ("stability", np.float64),  # a relaxation ends when nothing moves by more
        ("most_steps", np.int64),
        ("steps_a_bit", np.int64),
    ]
)


@inner
def _aim(
    core: Record, starts: Array, sources: Array, knobs: Array, states: Array, neuron: int
) -> float:
    net = knobs[sources.size + neuron]
    for link in range(starts[neuron], starts[neuron + 1]):
        net += knobs[link] * states[sources[link]]
    return (
        1.0 / (1.0 + math.exp(-net)) if core.logistic else 1.0 - 2.0 / (1.0 + math.exp(2.0 * net))
    )


@inner
def _respond(
    core: Record,
    starts: Array,
    sources: Array,
    knobs: Array,
    states: Array,
    aims: Array,
    inputs: Array,
) -> None:
    """Present one row, or one bit of a sequence."""
    for neuron in range(core.inputs):
        states[neuron] = inputs[neuron]
    states[core.bias] = 1.0
    if core.dynamics == FORWARD:
        for neuron in range(core.inputs, core.bias):
            states[core.bias + 1 + neuron] = states[neuron]
        for neuron in range(core.inputs, core.bias):
            states[neuron] = _aim(core, starts, sources, knobs, states, neuron)
        return
    relaxing = core.dynamics == RELAXING
    if relaxing:
        # From cold: from the last state, the stability test would stop before a small perturbation
        # had had its effect.
        for neuron in range(core.inputs, core.bias):
            states[neuron] = 0.0
    for _ in range(core.most_steps if relaxing else core.steps_a_bit):
        for neuron in range(core.inputs, core.bias):
            aims[neuron] = _aim(core, starts, sources, knobs, states, neuron)
        largest = 0.0
        for neuron in range(core.inputs, core.bias):
            move = core.relaxation * (aims[neuron] - states[neuron])
            states[neuron] += move
            largest = max(largest, abs(move))
        if relaxing and largest < core.stability:
            break


@inner
def _owner(starts: Array, knob: int) -> int:
    """Return the neuron whose sum a knob is part of."""
    low, high = 0, starts.size - 1
    if knob >= starts[high]:
        return int(knob - starts[high])
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if starts[middle] <= knob else (low, middle)
    return low


@inner
def _respond_to_nudge(
    core: Record, starts: Array, sources: Array, knobs: Array, states: Array, was: int, now: int
) -> None:
    """Redo as much of a forward pass as the last trial's neuron and this one's can have moved."""
    first = min(was, now)
    for neuron in range(max(first, core.inputs), core.bias):
        last = starts[neuron + 1] - 1
        last -= last > starts[neuron] and sources[last] == core.bias
        if neuron in (was, now) or (last >= starts[neuron] and sources[last] >= first):
            states[neuron] = _aim(core, starts, sources, knobs, states, neuron)


@kernel
def measure(
    cores: Array,
    starts: Array,
    sources: Array,
    knobs: Array,
    states: Array,
    scratch: Array,
    inputs: Array,
    trial_starts: Array,
    trial_knobs: Array,
    deltas: Array,
    outputs: Array,
    first_states: Array,
) -> None:
    """Fill `outputs[trial]` for one row, and `first_states` for the first trial.

    A sequence's row has several bits, of which the first are not read.
    """
    core = cores[0]
    bits = inputs.size // core.inputs
    unread = bits - outputs.shape[1] // core.outputs
    forgets = core.dynamics == FORWARD and not core.has_copies and bits == 1
    now = _UNKNOWN
    for trial in range(trial_starts.size - 1):
        nudges = range(trial_starts[trial], trial_starts[trial + 1])
        for k in nudges:
            scratch[1, trial_knobs[k]] = knobs[trial_knobs[k]]
            knobs[trial_knobs[k]] += deltas[k]
        # What the last trial left behind would swamp a small perturbation's effect.
        for neuron in range(states.size if bits > 1 else 0):
            states[neuron] = 0.0
        was, now = now, _UNKNOWN if len(nudges) else core.bias
        if len(nudges) == 1:
            now = _owner(starts, trial_knobs[nudges.start])
        for bit in range(bits):
            if forgets and was != _UNKNOWN and now != _UNKNOWN:
                _respond_to_nudge(core, starts, sources, knobs, states, was, now)
            else:
                row = inputs[bit * core.inputs :]
                _respond(core, starts, sources, knobs, states, scratch[0], row)
            for k in range(core.outputs if bit >= unread else 0):
                outputs[trial, (bit - unread) * core.outputs + k] = states[
                    core.bias - core.outputs + k
                ]
        for k in nudges:
            knobs[trial_knobs[k]] = scratch[1, trial_knobs[k]]
        for neuron in range(0 if trial else first_states.size):
            first_states[neuron] = states[neuron]


@inner
def _slope(core: Record, state: float) -> float:
    return state * (1.0 - state) if core.logistic else 1.0 - state * state


@kernel
def differentiate(
    cores: Array,
    starts: Array,
    sources: Array,
    knobs: Array,
    states: Array,
    scratch: Array,
    misses: Array,
    gradient: Array,
) -> None:
    """Fill in the gradient of the mean of `misses` squared, at the present states.

    The errors solve z = dE/ds + W'(f' z). Without feedback one backward pass does it, which is
    backpropagation; with feedback they relax to it, which is Pineda's rule. They grow instead
    where the states are at no stable fixed point, and there is then no gradient.
    """
    core = cores[0]
    errors, aims = scratch[0], scratch[1]
    relaxing = core.dynamics == RELAXING
    for neuron in range(core.bias + 1):
        errors[neuron] = 0.0
    first = largest = 0.0
    for _ in range(core.most_steps if relaxing else 1):
        for neuron in range(core.bias + 1):
            output = neuron - core.bias + core.outputs
            aims[neuron] = (
                2.0 * misses[output] / core.outputs if 0 <= output < core.outputs else 0.0
            )
        for neuron in range(core.bias - 1, core.inputs - 1, -1):
            at_node = _slope(core, states[neuron]) * (errors[neuron] if relaxing else aims[neuron])
            for link in range(starts[neuron], starts[neuron + 1]):
                aims[sources[link]] += knobs[link] * at_node
                gradient[link] = at_node * states[sources[link]]
        largest = 0.0
        for neuron in range(core.inputs, core.bias):
            move = core.error_relaxation * (aims[neuron] - errors[neuron])
            errors[neuron] += move
            largest = max(largest, abs(move))
        first = first or largest
        if not core.stability <= largest <= _RUNAWAY_ERROR:
            break
    if largest > first:
        gradient[:] = 0.0
