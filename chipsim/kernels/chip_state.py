"""The state of one or many learning chips, as records that the kernels work on.

Neurons come in tiles of 32. A block is the 32 x 32 synapses that carry current from one tile into
another, or into itself. Currents are in units of `neuron.reference_current`. A set of neurons is
a 32-bit mask.
"""

from typing import Any

import numpy as np

from chipsim.kernels.lanes import WIDTH

STATE_ONE = 2047  # a synapse input at the end of its linear range, in fixed point
LARGEST_WEIGHT = 32767  # in fixed point; 32 products with STATE_ONE fit 32 bits


def _cache_lines(fields: list[tuple[Any, ...]]) -> np.dtype[Any]:
    size = np.dtype(fields).itemsize
    return np.dtype([*fields, ("padding", np.uint8, (-size % 64 or 64,))])


TILE = _cache_lines(
    [
        ("node", np.float32, (WIDTH,)),  # the summing node: input current, low-pass filtered
        ("state", np.float32, (WIDTH,)),  # the neuron's output, -1..+1
        ("average", np.float32, (WIDTH,)),  # its short-time mean, for volatility
        ("offset", np.float32, (WIDTH,)),
        ("current_per_count", np.float32, (WIDTH,)),  # of the blocks' fixed-point sum
        ("clamp_level", np.float32, (WIDTH,)),
        ("noise", np.float32, (WIDTH,)),  # the sources' present values, with unit variance
        ("shift_register", np.int32, (WIDTH,)),  # each neuron's view of the one sequence
        ("stuck_level", np.float32, (WIDTH,)),
        # What synapses see of the states: row 0 on this chip, and row 1 on others. Among several
        # tiles, a tick works from `sampled`; `moved` and its mask say how that last changed.
        ("drive", np.int16, (2, WIDTH)),
        ("sampled", np.int16, (2, WIDTH)),
        ("moved", np.int16, (2, WIDTH)),
        ("moved_pairs", np.uint32, (2,)),
        ("first_block", np.int64),
        ("end_block", np.int64),
        ("settling_share", np.float32),  # of the way to its target that a node moves in a tick
        ("clamped", np.uint32),
        ("stuck", np.uint32),
        ("open", np.uint32),  # these nodes are cut off from their synapses
    ]
)

BLOCK = _cache_lines(
    [
        ("paired", np.int32, (WIDTH // 2, WIDTH)),  # weight x gain, as `sum_tile` takes it
        ("counts", np.int32, (WIDTH,)),  # its last sum
        ("stale", np.int64),  # a weight has changed since
        ("source", np.int64),  # the tile whose states it reads
        ("target", np.int64),  # the tile whose nodes it feeds
        ("drive_row", np.int64),  # 0 on a learning chip, 1 on a synapse chip
        ("latch_age", np.float64),  # ticks by which the states that it latches are old
        ("source_signs", np.uint32, (2,)),  # latched, by phase
        ("target_signs", np.uint32, (2,)),
    ]
)

# What only learning touches stays apart from BLOCK, out of the way of each tick's memory traffic.
# Arrays are indexed [source neuron, target neuron]; masks hold target neurons.
SYNAPSES = _cache_lines(
    [
        ("weight", np.int16, (WIDTH, WIDTH)),
        ("gain", np.float32, (WIDTH, WIDTH)),  # fixed-point counts a weight step, with mismatch
        ("connected", np.uint32, (WIDTH,)),  # not "minus zero"
        ("conducts", np.uint32, (WIDTH,)),  # this direction is not cut
        ("stuck", np.uint32, (WIDTH,)),
        ("written", np.uint32),
        ("dead", np.uint32),
    ]
)

CORE = np.dtype(
    [
        # The circuits' constants.
        ("drive_per_state", np.float32),
        ("averaging_share", np.float32),
        ("max_weight", np.int64),
        ("gain_slew", np.float64),  # largest factor a tick
        ("noise_slew", np.float64),  # largest change a tick
        ("register_bits", np.int64),
        ("register_tap", np.int64),
        ("noise_bits", np.int64),
        ("noise_clock_ticks", np.int64),
        ("delay_ticks", np.float64),  # of signals between chips
        ("generator_full_scale", np.float64),
        ("analyzer_full_scale", np.float64),
        # The controls.
        ("gain", np.float64),
        ("gain_target", np.float64),
        ("gain_ratio", np.float64),
        ("noise", np.float64),
        ("noise_target", np.float64),
        ("noise_ratio", np.float64),
        ("noise_wait_ticks", np.int64),
        ("newest", np.int64),  # row of the history
        # The data generator and analyzer.
        ("inputs", np.int64),
        ("outputs", np.int64),
        ("by_largest", np.int64),
        ("first", np.int64),  # the slice of the program that is being played
        ("end", np.int64),
        ("counter", np.int64),
        ("begun", np.int64),
        ("elapsed_ticks", np.int64),  # in this instruction
        ("position", np.int64),  # in the burst
        ("remaining", np.int64),  # passes through the slice; 0 when idle
        ("listed", np.int64),  # rows come from the playlist
        ("row", np.int64),
        ("hold", np.int64),  # the nodes are held while the generator is idle
        ("finished", np.int64),
        ("presented", np.int64),
        ("adjustments", np.int64),
        ("correct", np.int64),
        ("echo", np.int64),
    ],
    align=True,
)
