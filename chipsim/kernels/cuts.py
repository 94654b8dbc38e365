"""Scoring many partitions of one graph."""

from chipsim.kernels.compiler import Array, kernel


@kernel
def add_cuts(ends: Array, weights: Array, sides: Array, cuts: Array) -> None:
    """Add the weight of each edge to the cuts that sever it. `sides[node, cut]` is 0 or 1."""
    for edge in range(weights.size):
        first, second, weight = sides[ends[edge, 0]], sides[ends[edge, 1]], weights[edge]
        for cut in range(cuts.size):  # innermost, so that it is done in lanes
            cuts[cut] += weight if first[cut] != second[cut] else 0.0
