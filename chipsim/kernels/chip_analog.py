"""One tick of the chip's analog circuits.

    node   <- node + share * (sum_j weight_ij * gain_ij * limit(state_j) + offset + noise - node)
    state  <- tanh(gain * node), unless clamped

`history[tile]` is a ring of past states, one row deep where nothing arrives late.
"""

import math

import numpy as np

from chipsim.kernels import lanes
from chipsim.kernels.chip_state import STATE_ONE
from chipsim.kernels.compiler import Array, Record, inner, unsigned
from chipsim.kernels.lanes import Lanes, load, store
from chipsim.kernels.squash import squash

_TINY = 1e-9  # flushed to zero, so that a decay ends


@inner
def _flushed(x: Lanes) -> Lanes:
    return lanes.where(lanes.magnitude(x) < _TINY, 0, x)


@inner
def past_state(core: Record, history: Array, tile: int, age_ticks: float) -> Lanes:
    """Return a tile's states as they were, interpolating between ticks."""
    depth = history.shape[1]
    whole = int(age_ticks)
    later = core.newest - whole + (depth if core.newest < whole else 0)
    earlier = later - 1 if later else depth - 1
    state = load(history, tile * depth + later)
    return state + (load(history, tile * depth + earlier) - state) * (age_ticks - whole)


@inner
def _drive(core: Record, state: Lanes) -> Lanes:
    return lanes.truncated(lanes.limit(state * core.drive_per_state, STATE_ONE))


@inner
def publish(core: Record, tile: Record, history: Array, index: int, state: Lanes) -> None:
    """Put a tile's states, with clamps applied, on its wires."""
    state = lanes.where(lanes.from_bits(tile.clamped), load(tile.clamp_level, 0), state)
    store(tile.drive, core.parity, _drive(core, state))
    store(tile.state, 0, state)
    store(history, index * history.shape[1] + core.newest, state)
    if history.shape[0] > 1:
        late = past_state(core, history, index, core.delay_ticks)
        store(tile.drive, core.parity + 2, _drive(core, late))


@inner
def _clock_noise(core: Record, tile: Record) -> None:
    """Shift the register by `noise_bits`; the new bits' sum is binomial."""
    count = core.noise_bits
    window = load(tile.shift_register, 0)
    fresh = (window >> (core.register_bits - count)) ^ (window >> (core.register_tap - count))
    fresh = fresh & ((1 << count) - 1)
    store(tile.shift_register, 0, (window << count) | fresh)
    centred = lanes.to_float(lanes.ones_in(fresh) * 2 - count)
    store(tile.noise, 0, centred * (np.float32(1) / math.sqrt(np.float32(count))))


@inner
def _slew_controls(core: Record) -> None:
    core.gain_target *= core.gain_ratio
    core.noise_target *= core.noise_ratio
    core.gain = min(max(core.gain_target, core.gain / core.gain_slew), core.gain * core.gain_slew)
    core.noise = min(
        max(core.noise_target, core.noise - core.noise_slew), core.noise + core.noise_slew
    )


@inner
def _block_sum(tiles: Array, block: Record, parity: int) -> Lanes:
    return lanes.sum_tile(
        block.paired, tiles[unsigned(block.source)].drive, block.drive_row + parity
    )


@inner
def _synapse_sum(tiles: Array, blocks: Array, tile: Record, parity: int) -> Lanes:
    # Every tile has a block of its own, and most machines have no more than that.
    counts = _block_sum(tiles, blocks[unsigned(tile.first_block)], parity)
    if tile.end_block == tile.first_block + 1:
        return lanes.to_float(counts)
    total = lanes.to_double(counts)  # holds whole numbers exactly, in any order
    for index in range(tile.first_block + 1, tile.end_block):
        total = total + lanes.to_double(_block_sum(tiles, blocks[unsigned(index)], parity))
    return lanes.narrowed(total)


@inner
def tick(core: Record, tiles: Array, blocks: Array, history: Array) -> None:
    _slew_controls(core)
    clocked = False
    if core.noise > 0:
        clocked = core.noise_wait_ticks == 0
        core.noise_wait_ticks = (core.noise_clock_ticks if clocked else core.noise_wait_ticks) - 1
    last_parity = core.parity
    core.parity = 1 - last_parity
    core.newest = core.newest + 1 if core.newest + 1 < history.shape[1] else 0
    for index in range(tiles.size):
        tile = tiles[index]
        if clocked:
            _clock_noise(core, tile)
        # Ordered so that little has to wait for the synapses' sum, on which the next tick waits.
        share, node = tile.settling_share, load(tile.node, 0)
        node = node + (load(tile.offset, 0) + load(tile.noise, 0) * core.noise - node) * share
        per_count = load(tile.current_per_count, 0) * share
        node = node + _synapse_sum(tiles, blocks, tile, last_parity) * per_count
        publish(core, tile, history, index, squash(node * core.gain))
        store(tile.node, 0, _flushed(node))
        average = load(tile.average, 0)
        average = average + (load(tile.state, 0) - average) * core.averaging_share
        store(tile.average, 0, _flushed(average))
