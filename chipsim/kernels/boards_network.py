"""The multipliers and neurons of the boards. Only what has been disturbed is worked out again.

sum_i  = offset_i + port_i + sum_j gain_ij * weight_ij * out_j / range
out_i -> range * tanh(gain * sum_i), with one time constant and a limit on its slew
"""

import math

from chipsim.kernels.compiler import Array, Record, inner, unsigned
from chipsim.kernels.squash import squash


@inner
def _stir(core: Record, neurons: Array, index: int, change_v: float) -> None:
    neuron = neurons[unsigned(index)]
    neuron.sum_v += change_v
    neuron.stirred = 1
    core.first_stirred = min(core.first_stirred, index)


@inner
def set_output(core: Record, holds: Array, neurons: Array, neuron: Record, out_v: float) -> None:
    change_v = out_v - neuron.out_v
    neuron.out_v = out_v
    if change_v:
        for index in range(neuron.first_link, neuron.end_link):
            link = holds[unsigned(index)]
            _stir(core, neurons, link.target, link.felt_v * link.gain_per_v * change_v)


@inner
def feel(core: Record, holds: Array, neurons: Array, index: int, volts: float) -> None:
    """Pass a hold's new voltage on to the network."""
    hold = holds[unsigned(index)]
    change_v = volts - hold.felt_v
    hold.felt_v = volts
    if index < core.links:
        _stir(
            core,
            neurons,
            hold.target,
            change_v * hold.gain_per_v * neurons[unsigned(hold.source)].out_v,
        )
    elif index < holds.size - 1:
        _stir(core, neurons, hold.target, change_v)
    else:
        core.gain_per_v = core.base_gain_per_v * 10 ** (volts / core.gain_v_per_decade)
        for neuron in range(core.neurons):
            _stir(core, neurons, neuron, 0.0)


@inner
def add_up_sums(core: Record, holds: Array, neurons: Array) -> None:
    """Work every sum out afresh."""
    for index in range(core.neurons):
        neurons[index].sum_v = neurons[index].offset_v
        _stir(core, neurons, index, holds[core.links + index].felt_v)
    for link in holds[: core.links]:
        neurons[link.target].sum_v += link.felt_v * link.gain_per_v * neurons[link.source].out_v


@inner
def move_neurons(core: Record, holds: Array, neurons: Array, step_ns: float) -> bool:
    """Move the outputs on by one step, or all the way if it is infinite. Return whether any moves.

    The step is exact for an aim that moves in a straight line, so it may be as long as it likes.
    """
    decay, trailing = 0.0, 0.0
    if step_ns == 0:
        decay, trailing = 1.0, 1.0
    elif step_ns < math.inf:
        lags = step_ns / core.neuron_tau_ns
        decay = core.step_decay if step_ns == core.step_ns else math.exp(-lags)
        trailing = (1.0 - decay) / lags
    most_v, near_v = core.slew_v_per_ns * step_ns, core.tolerance_v / 8
    moving, first = False, core.first_stirred
    core.first_stirred = core.neurons
    for index in range(first, core.neurons):
        neuron = neurons[unsigned(index)]
        if not neuron.stirred:
            continue
        if not math.isnan(neuron.stuck_v):
            aim_v = out_v = neuron.stuck_v
        elif neuron.clamped:
            aim_v = out_v = holds[core.links + index].felt_v
        else:
            aim_v = out_v = core.range_v * squash(core.gain_per_v * neuron.sum_v)
            if step_ns < math.inf:
                out_v += (neuron.out_v - neuron.aim_v) * decay - (aim_v - neuron.aim_v) * trailing
                out_v = min(max(out_v, neuron.out_v - most_v), neuron.out_v + most_v)
        neuron.aim_v, neuron.stirred = aim_v, 0
        if abs(out_v - aim_v) > near_v:
            moving = True
            _stir(core, neurons, index, 0.0)
        else:
            out_v = aim_v
        set_output(core, holds, neurons, neuron, out_v)
    return moving
