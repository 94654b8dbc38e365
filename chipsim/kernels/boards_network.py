"""The multipliers and neurons of the boards. Only what has been disturbed is worked out again.

sum_i  = offset_i + port_i + sum_j gain_ij * weight_ij * out_j / range
out_i -> range * tanh(gain * sum_i), with one time constant and a limit on its slew
"""

import math

from chipsim.kernels.compiler import Array, Record, inner
from chipsim.kernels.squash import squash


@inner
def set_output(holds: Array, neurons: Array, neuron: Record, out_v: float) -> None:
    change_v = out_v - neuron.out_v
    neuron.out_v = out_v
    if change_v:
        for link in holds[neuron.first_link : neuron.end_link]:
            target = neurons[link.target]
            target.sum_v += link.felt_v * link.gain_per_v * change_v
            target.stirred = 1


@inner
def feel(core: Record, holds: Array, neurons: Array, index: int, volts: float) -> None:
    """Pass a hold's new voltage on to the network."""
    hold = holds[index]
    change_v = volts - hold.felt_v
    hold.felt_v = volts
    if not change_v:
        return
    if index < holds.size - 1:
        target = neurons[hold.target]
        target.sum_v += change_v * (
            hold.gain_per_v * neurons[hold.source].out_v if index < core.links else 1.0
        )
        target.stirred = 1
    else:
        core.gain_per_v = core.base_gain_per_v * 10 ** (volts / core.gain_v_per_decade)
        for neuron in neurons[: core.neurons]:
            neuron.stirred = 1


@inner
def add_up_sums(core: Record, holds: Array, neurons: Array) -> None:
    """Work every sum out afresh."""
    for index in range(core.neurons):
        neurons[index].sum_v = neurons[index].offset_v + holds[core.links + index].felt_v
        neurons[index].stirred = 1
    for link in holds[: core.links]:
        neurons[link.target].sum_v += link.felt_v * link.gain_per_v * neurons[link.source].out_v


@inner
def move_neurons(core: Record, holds: Array, neurons: Array, step_ns: float) -> bool:
    """Move the outputs on by one step, or all the way if it is infinite. Return whether any moves.

    The step is exact for an aim that moves in a straight line, so it may be as long as it likes.
    """
    lags = step_ns / core.neuron_tau_ns
    decay = (
        core.step_decay if step_ns == core.step_ns else 0.0 if math.isinf(lags) else math.exp(-lags)
    )
    trailing = (1.0 - decay) / lags if lags else 1.0
    most_v = core.slew_v_per_ns * step_ns
    moving = False
    for index in range(core.neurons):
        neuron = neurons[index]
        if not neuron.stirred:
            continue
        if not math.isnan(neuron.stuck_v):
            aim_v = out_v = neuron.stuck_v
        elif neuron.clamped:
            aim_v = out_v = holds[core.links + index].felt_v
        else:
            aim_v = core.range_v * squash(core.gain_per_v * neuron.sum_v)
            out_v = (
                aim_v - (aim_v - neuron.aim_v) * trailing + (neuron.out_v - neuron.aim_v) * decay
            )
            out_v = min(max(out_v, neuron.out_v - most_v), neuron.out_v + most_v)
        neuron.aim_v = aim_v
        neuron.stirred = abs(out_v - aim_v) > core.tolerance_v / 8
        moving |= neuron.stirred != 0
        set_output(holds, neurons, neuron, out_v if neuron.stirred else aim_v)
    return moving
