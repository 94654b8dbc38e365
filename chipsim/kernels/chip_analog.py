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

_MOST_PAIRS_TO_UPDATE = 6  # with more, the whole sum is quicker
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
    forced = lanes.where(
        lanes.from_bits(tile.stuck), load(tile.stuck_level, 0), load(tile.clamp_level, 0)
    )
    state = lanes.where(lanes.from_bits(tile.clamped | tile.stuck), forced, state)
    store(tile.drive, 0, _drive(core, state))
    store(tile.state, 0, state)
    store(history, index * history.shape[1] + core.newest, state)
    if history.shape[0] > 1:
        late = past_state(core, history, index, core.delay_ticks)
        store(tile.drive, 1, _drive(core, late))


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
def _sample(tile: Record) -> None:
    for row in range(2):
        drive = load(tile.drive, row)
        moved = drive - load(tile.sampled, row)
        store(tile.sampled, row, drive)
        store(tile.moved, row, moved)
        neurons = lanes.to_bits(moved > 0) | lanes.to_bits(moved < 0)
        tile.moved_pairs[row] = (neurons | neurons >> 1) & 0x55555555


@inner
def _block_sum(source: Record, block: Record) -> Lanes:
    """Return a block's sum. Saturated neurons do not move, so it often needs little work.

    The sums are whole numbers, so updating one gives exactly what adding it up afresh would.
    """
    row = block.drive_row
    pairs = np.int64(source.moved_pairs[unsigned(row)])
    if block.stale or lanes.count_bits(pairs) > _MOST_PAIRS_TO_UPDATE:
        block.stale = 0
        counts = lanes.sum_tile(block.paired, source.sampled, row)
    else:
        counts = load(block.counts, 0)
        while pairs:
            counts = counts + lanes.sum_pair(
                block.paired, source.moved, row, lanes.lowest_bit(pairs) >> 1
            )
            pairs &= pairs - 1
    store(block.counts, 0, counts)
    return counts


@inner
def _synapse_sum(tiles: Array, blocks: Array, tile: Record) -> Lanes:
    if tiles.size == 1:  # the next tick waits for this sum, and a wrongly guessed branch costs more
        return lanes.to_float(lanes.sum_tile(blocks[0].paired, tile.drive, tile.first_block))
    total = lanes.to_double(load(tile.moved, 0) * 0)  # holds whole numbers exactly, in any order
    for index in range(tile.first_block, tile.end_block):
        block = blocks[unsigned(index)]
        total = total + lanes.to_double(_block_sum(tiles[unsigned(block.source)], block))
    return lanes.narrowed(total)


@inner
def tick(core: Record, tiles: Array, blocks: Array, history: Array) -> None:
    _slew_controls(core)
    clocked = False
    if core.noise > 0:
        clocked = core.noise_wait_ticks == 0
        core.noise_wait_ticks = (core.noise_clock_ticks if clocked else core.noise_wait_ticks) - 1
    for index in range(tiles.size if tiles.size > 1 else 0):
        _sample(tiles[index])
    core.newest = core.newest + 1 if core.newest + 1 < history.shape[1] else 0
    for index in range(tiles.size):
        tile = tiles[index]
        if clocked:
            _clock_noise(core, tile)
        # Ordered so that little has to wait for the synapses' sum, on which the next tick waits.
        share, node = tile.settling_share, load(tile.node, 0)
        node = node + (load(tile.offset, 0) + load(tile.noise, 0) * core.noise - node) * share
        per_count = load(tile.current_per_count, 0) * share
        node = node + _synapse_sum(tiles, blocks, tile) * per_count
        publish(core, tile, history, index, squash(node * core.gain))
        store(tile.node, 0, _flushed(node))
        average = load(tile.average, 0)
        average = average + (load(tile.state, 0) - average) * core.averaging_share
        store(tile.average, 0, _flushed(average))
