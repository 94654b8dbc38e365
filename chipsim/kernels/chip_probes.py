"""Looking inside the chips without disturbing them."""

import numpy as np

from chipsim.kernels.compiler import Array, Record, inner, kernel
from chipsim.kernels.instructions import LATCH
from chipsim.kernels.lanes import WIDTH
from chipsim.kernels.sequencer import advance

STATE, NODE, CLAMPED, GAIN, NOISE, VOLATILITY, STROBE, STEP, PATTERN, CORRECT, FINISHED = range(11)
WEIGHT = 11

PROBE = np.dtype(
    [
        ("kind", np.int64),
        ("part", np.int64),  # a tile; for a weight, a block
        ("index", np.int64),  # a neuron; for a weight, 32 x source + target; for a strobe, a phase
        ("scale", np.float64),
        ("zero", np.float64),
        ("signal", np.int64),
        ("last", np.float64),
    ]
)


@inner
def _volatility(tiles: Array, blocks: Array, synapses: Array, index: int) -> float:
    """Return 1 - mean(m^2) over the tile's free neurons, m being their short-time mean."""
    tile = tiles[index]
    wired = 0
    for block in range(tile.first_block, tile.end_block):
        for source in range(WIDTH):
            wired |= synapses[block].connected[source]
    total, count = 0.0, 0
    for lane in range(WIDTH):
        if (wired & ~tile.clamped) >> lane & 1:
            total += tile.average[lane] ** 2
            count += 1
    return 1.0 - total / count if count else 0.0


@inner
def _read(
    core: Record, tiles: Array, blocks: Array, synapses: Array, program: Array, probe: Record
) -> float:
    kind, instruction = probe.kind, program[core.counter]
    if kind == STATE:
        value = float(tiles[probe.part].state[probe.index])
    elif kind == NODE:
        value = float(tiles[probe.part].node[probe.index])
    elif kind == CLAMPED:
        value = float(tiles[probe.part].clamped >> probe.index & 1)
    elif kind == WEIGHT:
        value = float(synapses[probe.part].weight[probe.index // WIDTH, probe.index % WIDTH])
    elif kind == GAIN:
        value = core.gain
    elif kind == NOISE:
        value = core.noise
    elif kind == VOLATILITY:
        value = _volatility(tiles, blocks, synapses, probe.part)
    elif kind == STROBE:
        latching = instruction.operation == LATCH and instruction.operand == probe.index
        value = float(core.begun and latching)
    elif kind == STEP:
        value = float(instruction.step if core.begun else 0)
    elif kind == PATTERN:
        value = float(core.presented)
    elif kind == CORRECT:
        value = float(core.correct)
    else:
        request = core.finished
        for block in range(probe.part):  # those whose death the generator reports
            request |= synapses[block].dead
        value = float(request)
    return float(probe.zero + probe.scale * value)


@kernel
def read_probes(
    cores: Array,
    tiles: Array,
    blocks: Array,
    synapses: Array,
    program: Array,
    probes: Array,
    values: Array,
) -> None:
    for k in range(values.size):
        values[k] = _read(cores[0], tiles, blocks, synapses, program, probes[k])


@kernel
def advance_watched(
    cores: Array,
    tiles: Array,
    blocks: Array,
    synapses: Array,
    history: Array,
    program: Array,
    channels: Array,
    memory: Array,
    playlist: Array,
    captures: Array,
    ticks: int,
    probes: Array,
    values: Array,
    weight_count: int,
    changes: Array,
) -> tuple[int, int]:
    """Like `advance`, noting what changes at the start of each tick, until `changes` is full.

    Weights are the last `weight_count` probes. A row of `changes` is tick, signal and value.
    Return the ticks that were run and the rows that were filled.
    """
    core = cores[0]
    machine = (
        cores,
        tiles,
        blocks,
        synapses,
        history,
        program,
        channels,
        memory,
        playlist,
        captures,
    )
    was_playing = core.remaining > 0
    done = filled = 0
    while done < ticks and filled + probes.size <= changes.shape[0]:
        if was_playing and not core.remaining:
            break
        adjustments = core.adjustments
        advance(*machine, np.int64(0))  # type: ignore[arg-type]
        watched = probes.size - (weight_count if done and adjustments == core.adjustments else 0)
        read_probes(cores, tiles, blocks, synapses, program, probes, values[:watched])
        for k in range(watched):
            if values[k] != probes[k].last:
                probes[k].last = changes[filled, 2] = values[k]
                changes[filled, 0], changes[filled, 1] = done, probes[k].signal
                filled += 1
        done += advance(*machine, np.int64(1))  # type: ignore[arg-type]
    return done, filled
