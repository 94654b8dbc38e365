"""The PC's accesses to the boards, played from a list, each at its own time."""

import math

import numpy as np

from chipsim.kernels import boards_holds, boards_network, boards_solver, keyed
from chipsim.kernels.boards_state import QUEUED_WRITES
from chipsim.kernels.compiler import Array, Record, inner, kernel

# What each does with `part`, and with the number values[base] + values[offset]:
WRITE = 0  # put that many volts on a hold
WAIT = 1  # that many nanoseconds
PACE = 2  # wait until that many nanoseconds after the last PACE
CONVERT = 3  # a neuron's output, into values[base]
MEASURE = 4  # a hold's voltage, into values[base]
SWITCH = 5  # clamp a neuron to its port if the number is not 0, or release it
STROBE = 6  # the Elman copies sample their neurons

ACCESS = np.dtype(
    [("operation", np.int64), ("part", np.int64), ("base", np.int64), ("offset", np.int64)]
)
CHANGE = np.dtype([("time_ns", np.int64), ("signal", np.int64), ("value", np.float64)])

# A cursor: the next access and its time; the last PACE; what the port takes for a write and for a
# read; and the time spent, apart from the port's, on each kind of thing.
CURSOR_SIZE = 9
NEXT, NOW, PACED, WRITE_COST, READ_COST, WRITING, SETTLING, CONVERTING, REFRESH_WAIT = range(9)


@inner
def _quantised(core: Record, volts: float, step_v: float) -> float:
    return float(
        min(max(math.floor(volts / step_v + 0.5) * step_v, -core.range_v), core.range_v - step_v)
    )


@kernel
def play(
    cores: Array,
    holds: Array,
    neurons: Array,
    queue: Array,
    probes: Array,
    changes: Array,
    accesses: Array,
    values: Array,
    starts_ns: Array,
    cursor: Array,
    end: int,
    horizon_ns: int,
) -> None:
    """Play accesses up to `end`, beginning none from `horizon_ns` on, and note when each acts.

    With probes, stop early if `changes` fills up.
    """
    core = cores[0]
    while cursor[NEXT] < end and cursor[NOW] < horizon_ns:
        access, now_ns = accesses[cursor[NEXT]], cursor[NOW]
        operation, number = access.operation, values[access.base] + values[access.offset]
        until_ns = -1
        if probes.size or operation > CONVERT or (operation == CONVERT and now_ns >= core.calm_ns):
            until_ns = now_ns
        elif operation == WRITE and core.writes_queued - core.writes_done == QUEUED_WRITES:
            until_ns = queue[(core.writes_done + QUEUED_WRITES // 2) % QUEUED_WRITES].start_ns
        if until_ns >= 0 and not boards_solver.run_to(
            cores, holds, neurons, queue, until_ns, now_ns, probes, changes
        ):
            return
        starts_ns[cursor[NEXT]] = now_ns
        if operation == WRITE:
            start_ns = boards_holds.free_from_ns(core, now_ns + cursor[WRITE_COST])
            write = queue[core.writes_queued % QUEUED_WRITES]
            write.start_ns, write.hold = start_ns, access.part
            write.volts = _quantised(core, number, core.dac_step_v)
            core.writes_queued += 1
            core.calm_ns = 0
            starts_ns[cursor[NEXT]] = start_ns
            cursor[REFRESH_WAIT] += start_ns - now_ns - cursor[WRITE_COST]
            cursor[NOW] = start_ns
            account, spent_ns = WRITING, core.dac_settling_ns + core.acquisition_ns
        elif operation in (WAIT, PACE):
            account, spent_ns = SETTLING, int(number)
            if operation == PACE:
                spent_ns = max(cursor[PACED] + spent_ns - now_ns, 0)
                cursor[PACED] = now_ns + spent_ns
        elif operation in (CONVERT, MEASURE):
            volts = (
                neurons[access.part].out_v
                if operation == CONVERT
                else boards_holds.voltage(core, holds, access.part)
            )
            volts += core.adc_noise_v * keyed.tabled_normal(keyed.bits(core.stream, 2 * now_ns + 1))
            values[access.base] = _quantised(core, volts, core.adc_step_v)
            cursor[NOW] += cursor[READ_COST]
            account, spent_ns = CONVERTING, core.conversion_ns
        else:
            if operation == SWITCH:
                neurons[access.part].clamped = number != 0
            else:
                for index in range(core.neurons):
                    boards_network.set_output(
                        core, holds, neurons, neurons[core.neurons + index], neurons[index].out_v
                    )
            boards_solver.disturb(cores, holds, neurons)
            cursor[NOW] += cursor[WRITE_COST]
            account, spent_ns = WRITING, 0
        cursor[account] += spent_ns
        cursor[NOW] += spent_ns
        cursor[NEXT] += 1
