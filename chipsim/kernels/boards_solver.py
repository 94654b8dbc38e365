"""Bringing the boards up to a time.

A network without feedback forgets: a disturbance whose wake will have fallen below the tolerance by
the time of the next look is applied at once, and the outputs are then put at rest. Anything else is
followed step by step. Writes therefore wait in a queue until that look's time is known.
"""

import math

from chipsim.kernels import boards_holds, boards_network
from chipsim.kernels.boards_state import CAPACITOR, CLAMPED, GAIN, OUTPUT, REFRESHING
from chipsim.kernels.compiler import Array, Record, inner, kernel

# An oscillation that nothing disturbs for this long sleeps until something does.
_MOST_RESTLESS_STEPS = 200_000


@inner
def wake_ns(core: Record, size_v: float) -> int:
    """Return how long the outputs feel a step on a weight: the tail of a chain of lags."""
    lags = math.log(max(abs(size_v) * core.sensitivity / core.tolerance_v, 1.0))
    if not lags:
        return 0
    lags += core.depth * math.log(2.0 + lags)
    slewing_ns = (
        core.depth * min(abs(size_v) * core.sensitivity, 2 * core.range_v) / core.slew_v_per_ns
    )
    return int(
        lags * max(core.neuron_tau_ns, min(core.charge_tau_ns, core.acquisition_ns)) + slewing_ns
    )


@kernel
def note_longest_wake(cores: Array, largest_step_v: float) -> None:
    core = cores[0]
    core.longest_wake_ns = core.acquisition_ns + wake_ns(core, largest_step_v)


@inner
def _feel_holds(core: Record, holds: Array, neurons: Array) -> None:
    if core.time_ns - core.drooped_ns >= core.droop_step_ns:
        core.drooped_ns = core.time_ns
        for index in range(holds.size - 1):
            holds[index].felt_v = boards_holds.voltage(core, holds, index)
        boards_network.add_up_sums(core, holds, neurons)
    if core.connected >= 0:
        volts = boards_holds.voltage(core, holds, core.connected)
        boards_network.feel(core, holds, neurons, core.connected, volts)


@inner
def _come_to_rest(core: Record, holds: Array, neurons: Array) -> None:
    if core.skipped:
        core.skipped = 0
        _feel_holds(core, holds, neurons)
        boards_network.move_neurons(core, holds, neurons, math.inf)


@inner
def _droop_due_ns(core: Record, holds: Array, stop_ns: int) -> int:
    """Return when droop must be felt again. An empty capacitor has no more to lose."""
    if stop_ns <= core.drooped_ns + core.droop_step_ns:
        return stop_ns
    left_ns = float(stop_ns - core.drooped_ns)
    for hold in holds[: core.refreshed]:
        if hold.felt_v and hold.droop_v_per_ns and math.isnan(hold.stuck_v):
            left_ns = min(left_ns, core.tolerance_v / hold.droop_v_per_ns)
    return int(core.drooped_ns + int(left_ns) + 1)


@inner
def _follow(core: Record, holds: Array, neurons: Array, stop_ns: int) -> None:
    """Take one step toward `stop_ns`: a long one, if only droop is going on."""
    step_ns = core.step_ns
    if core.connected >= 0:
        # A small capacitor's glitch is over long before a neuron's step is.
        charging_ns = max(int(core.charge_tau_ns), core.time_ns - core.connected_ns)
        step_ns = max(min(step_ns, core.acquisition_ns // 8, charging_ns), 1)
    elif not 0 < core.restless_steps < _MOST_RESTLESS_STEPS:
        step_ns = max(step_ns, _droop_due_ns(core, holds, stop_ns) - core.time_ns)
    step_ns = min(step_ns, stop_ns - core.time_ns)
    core.time_ns += step_ns
    _feel_holds(core, holds, neurons)
    moving = boards_network.move_neurons(core, holds, neurons, float(min(step_ns, core.step_ns)))
    core.restless_steps = core.restless_steps + 1 if moving else 0


@inner
def _switch(core: Record, holds: Array, neurons: Array, queue: Array, look_ns: int) -> None:
    """Open or close the multiplexer."""
    core.restless_steps = 1
    if core.connected >= 0:
        index = core.connected
        boards_holds.release(core, holds)
        boards_network.feel(core, holds, neurons, index, boards_holds.voltage(core, holds, index))
        return
    boards_holds.connect(core, holds, queue)
    if core.depth and look_ns - core.time_ns < core.longest_wake_ns:
        size_v = abs(core.to_v - core.from_v)
        kick_v = abs(core.from_v - holds[core.connected].felt_v)
        if core.connected >= core.links:
            size_v *= core.range_v  # a port reaches many sums
        wake = wake_ns(core, max(size_v, kick_v))
        # The release ends the approach with a corner, and adds the hold step.
        left_v = size_v * core.unacquired + core.hold_step_v
        if left_v * core.sensitivity > core.tolerance_v:
            wake = max(wake, core.acquisition_ns + wake_ns(core, left_v))
        core.quiet_ns = max(core.quiet_ns, core.time_ns + wake)
    if not core.depth or core.quiet_ns > look_ns:
        index, core.connected = core.connected, -1
        _come_to_rest(core, holds, neurons)
        core.connected = index
        _feel_holds(core, holds, neurons)
        boards_network.move_neurons(core, holds, neurons, 0.0)  # the glitch is a step, not a ramp


@inner
def _read(core: Record, holds: Array, neurons: Array, probe: Record) -> float:
    if probe.kind == CAPACITOR:
        return boards_holds.voltage(core, holds, probe.part)
    if probe.kind == OUTPUT:
        return float(neurons[probe.part].out_v)
    if probe.kind == CLAMPED:
        return float(neurons[probe.part].clamped)
    if probe.kind == GAIN:
        return float(core.gain_per_v)
    if probe.kind == REFRESHING:
        return 1.0 if core.connected >= 0 and core.refreshing else 0.0
    return float(core.connected)


@inner
def _note_changes(
    core: Record, holds: Array, neurons: Array, probes: Array, changes: Array
) -> None:
    for probe in probes:
        # A capacitor that only droops is noted when the network notices, not at every step.
        if (
            probe.kind == CAPACITOR
            and not math.isnan(probe.last)
            and core.drooped_ns != core.time_ns
        ):
            hold = holds[probe.part]
            if probe.part != core.connected and hold.held_ns != core.time_ns:
                continue
        value = _read(core, holds, neurons, probe)
        if value != probe.last:
            change = changes[core.changes]
            change.time_ns, change.signal, change.value = core.time_ns, probe.signal, value
            probe.last = value
            core.changes += 1


@kernel
def run_to(
    cores: Array,
    holds: Array,
    neurons: Array,
    queue: Array,
    until_ns: int,
    look_ns: int,
    probes: Array,
    changes: Array,
) -> bool:
    """Run to `until_ns`, given that nobody looks before `look_ns`.

    With probes, note their changes too, and return False if `changes` fills up first.
    """
    core = cores[0]
    while True:
        if probes.size and not core.skipped:
            if core.changes + probes.size > changes.size:
                return False
            _note_changes(core, holds, neurons, probes, changes)
        if core.connected >= 0:
            edge_ns = core.connected_ns + core.acquisition_ns
        else:
            write_ns = boards_holds.next_write_ns(core, queue)
            if (
                core.period_ns
                and min(until_ns, write_ns) - core.time_ns > core.period_ns
                and not probes.size
            ):
                boards_holds.skip_periods(core, holds, min(until_ns, write_ns))
            edge_ns = min(write_ns, core.slot_ns) + core.dac_settling_ns
        stop_ns = min(edge_ns, until_ns)
        if core.time_ns < stop_ns:
            if core.depth and core.quiet_ns <= look_ns:
                core.time_ns, core.skipped = stop_ns, 1
            else:
                _follow(core, holds, neurons, stop_ns)
        elif edge_ns <= until_ns:
            _switch(core, holds, neurons, queue, look_ns)
        elif core.skipped and until_ns == look_ns:
            _come_to_rest(core, holds, neurons)
        else:
            at_rest = (
                core.depth and core.quiet_ns <= until_ns and core.connected < 0 and not core.skipped
            )
            core.calm_ns = min(edge_ns, core.drooped_ns + core.droop_step_ns) if at_rest else 0
            return True


@kernel
def disturb(cores: Array, holds: Array, neurons: Array) -> None:
    """Take in a sudden change: a clamp switched, a strobe, a fault or a new setting."""
    core = cores[0]
    core.drooped_ns = core.time_ns - core.droop_step_ns
    _feel_holds(core, holds, neurons)
    boards_network.move_neurons(core, holds, neurons, 0.0)
    core.quiet_ns = core.time_ns + core.longest_wake_ns
    core.restless_steps, core.calm_ns = 1, 0
