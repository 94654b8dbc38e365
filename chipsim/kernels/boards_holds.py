r"""Capacitors that leak, and the one D/A that charges them: for the controller, and to refresh.

Timing     SELECT  ____/------\__________   D/A settling comes first, then the acquisition
           V       ..__^_.---''`--..___     a glitch; an RC approach; the hold step; droop

Noise is keyed by the time of the connection, so that skipping slots changes none that follow.
"""

import math

from chipsim.kernels import keyed
from chipsim.kernels.boards_state import QUEUED_WRITES
from chipsim.kernels.compiler import Array, Record, inner, unsigned
from chipsim.units import NEVER_NS


@inner
def voltage(core: Record, holds: Array, index: int) -> float:
    """Return a hold's voltage at the core's time."""
    hold = holds[unsigned(index)]
    if not math.isnan(hold.stuck_v):
        return float(hold.stuck_v)
    if index == core.connected:
        left = math.exp((core.connected_ns - core.time_ns) / core.charge_tau_ns)
        return float(core.to_v + (core.from_v - core.to_v) * left)
    # A constant current toward 0 V, where it stops.
    size_v = max(abs(hold.held_v) - hold.droop_v_per_ns * (core.time_ns - hold.held_ns), 0.0)
    return math.copysign(size_v, hold.held_v)


@inner
def slot_start_ns(core: Record, slot: int) -> int:
    """Return when refresh takes the D/A for a slot."""
    if not core.period_ns:
        return NEVER_NS
    periods, place = divmod(slot, core.refreshed)
    return int(core.origin_ns + periods * core.period_ns + place * core.slot_gap_ns)


@inner
def free_from_ns(core: Record, wanted_ns: int) -> int:
    """Return when the controller can have the D/A for one write. Refresh keeps to its schedule."""
    busy_ns = core.dac_settling_ns + core.acquisition_ns
    since_ns = wanted_ns + busy_ns - 1 - core.origin_ns
    if not core.period_ns or since_ns < 0:
        return wanted_ns
    into_period_ns = since_ns % core.period_ns
    place = min(into_period_ns // core.slot_gap_ns, core.refreshed - 1)
    slot_ns = core.origin_ns + since_ns - into_period_ns + place * core.slot_gap_ns
    return int(max(wanted_ns, slot_ns + busy_ns))


@inner
def next_write_ns(core: Record, queue: Array) -> int:
    if core.writes_done == core.writes_queued:
        return NEVER_NS
    return int(queue[core.writes_done % QUEUED_WRITES].start_ns)


@inner
def connect(core: Record, holds: Array, queue: Array) -> None:
    """Begin the next acquisition: a queued write, or else a refresh slot."""
    core.refreshing = core.slot_ns < next_write_ns(core, queue)
    if core.refreshing:
        index = core.slot % core.refreshed
        core.slot += 1
        core.slot_ns = slot_start_ns(core, core.slot)
    else:
        write = queue[core.writes_done % QUEUED_WRITES]
        core.writes_done += 1
        index = write.hold
        holds[index].written_v = write.volts
    noise = keyed.bits(core.stream, 2 * core.time_ns)
    core.from_v = voltage(core, holds, index) + core.glitch_v * keyed.tabled_normal(noise)
    core.to_v = holds[index].written_v + core.hold_noise_v * keyed.tabled_normal(noise >> 32)
    core.connected, core.connected_ns = index, core.time_ns


@inner
def release(core: Record, holds: Array) -> None:
    hold = holds[core.connected]
    hold.held_v = core.to_v + (core.from_v - core.to_v) * core.unacquired + core.hold_step_v
    hold.held_ns = core.time_ns
    core.connected = -1


@inner
def skip_periods(core: Record, holds: Array, until_ns: int) -> None:
    """Pass over whole refresh periods that will have left no mark by `until_ns`."""
    periods = (until_ns - core.time_ns) // core.period_ns - core.remembered_periods
    if periods > 0:
        skipped_ns = periods * core.period_ns
        for hold in holds[: core.refreshed]:
            hold.held_ns += skipped_ns
        core.slot += periods * core.refreshed
        core.slot_ns += skipped_ns
        core.time_ns += skipped_ns
