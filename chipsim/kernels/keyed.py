"""Random numbers that are a function of a key and a position, so that there is no state to keep."""

import hashlib
import math
import statistics

import numpy as np

from chipsim.kernels.compiler import Array, inner, kernel

_QUANTILES = np.array([statistics.NormalDist().inv_cdf((k + 0.5) / 4096) for k in range(4096)])


def key(*parts: int | str) -> int:
    """Return the key of the stream that the parts name, such as ("offset", die)."""
    digest = hashlib.blake2b("/".join(map(str, parts)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little", signed=True)


@inner
def bits(stream: int, position: int) -> int:
    """Return 64 random bits, as a signed integer: Steele, Lea and Flood's SplitMix64."""
    z = np.uint64(stream) + np.uint64(position) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64(z ^ (z >> np.uint64(31)))  # type: ignore[return-value]


@inner
def uniform(stream: int, position: int) -> float:
    """Return a number between 0 and 1, both excluded."""
    return ((bits(stream, position) >> 12) + (2**51 + 0.5)) * 2.0**-52


@inner
def normal(stream: int, position: int) -> float:
    radius = math.sqrt(-2.0 * math.log(uniform(stream, 2 * position)))
    return radius * math.cos(2.0 * math.pi * uniform(stream, 2 * position + 1))


@inner
def tabled_normal(random_bits: int) -> float:
    """Return a unit normal from the lowest 12 bits: ten times as fast, but only out to 3.7."""
    return float(_QUANTILES[random_bits & 4095])


@kernel
def _fill(stream: int, positions: Array, gaussian: bool, draws: Array) -> None:
    for k in range(positions.size):
        draws[k] = normal(stream, positions[k]) if gaussian else uniform(stream, positions[k])


def draws(stream: int, positions: Array, *, gaussian: bool = False) -> Array:
    """Return the stream's uniform or unit normal numbers at these positions."""
    result = np.empty(positions.size)
    _fill(stream, np.array(positions, np.int64).ravel(), gaussian, result)
    return result.reshape(positions.shape)


def pair_positions(rows: Array, columns: Array) -> Array:
    """Return a position for each pair of neuron numbers, whatever the size of the machine."""
    return np.asarray((rows.astype(np.int64) << 20) + columns)


@kernel
def _fill_order(stream: int, size: int, first: int, rows: Array) -> None:
    half = 1
    while 1 << (2 * half) < size:
        half += 1
    mask = (1 << half) - 1
    for k in range(rows.size):
        epoch, row = divmod(first + k, size)
        epoch_stream = bits(stream, epoch)
        # A Feistel network permutes 0..4^half; walking on until it is in range permutes the rows.
        while True:
            left, right = row >> half, row & mask
            for stage in range(4):
                left, right = right, left ^ (bits(epoch_stream, 4 * right + stage) & mask)
            row = (left << half) | right
            if row < size:
                break
        rows[k] = row


def shuffled_rows(stream: int, size: int, first: int, count: int) -> Array:
    """Return `count` rows, from position `first`, of a table that is shuffled anew each epoch."""
    rows = np.empty(count, np.int64)
    _fill_order(stream, size, first, rows)
    return rows
