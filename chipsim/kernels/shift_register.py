"""Where each neuron's noise starts in the one shift-register sequence.

The register follows b[n] = b[n - length] xor b[n - tap]. An XOR of its stages is the same sequence
further on: the stages to take for m steps on are the coefficients of x^m modulo its polynomial.
"""

import functools

import numpy as np

from chipsim.kernels.compiler import Array

TAPS = {15: 8, 17: 11, 23: 14, 31: 18}  # by length; each gives the longest period, 2^length - 1
_GOLDEN_SECTION = (3 - 5**0.5) / 2  # keeps any number of neurons evenly apart round the period


def _times(left: int, right: int, length: int) -> int:
    polynomial = 1 << length | 1 << (length - TAPS[length]) | 1
    product = 0
    for bit in reversed(range(length)):
        product <<= 1
        product ^= (polynomial if product >> length else 0) ^ (left if right >> bit & 1 else 0)
    return product


@functools.cache
def _stages_by_neuron(length: int, neurons: int) -> Array:
    distance = int(_GOLDEN_SECTION * (2**length - 1))
    stride = 1
    for bit in f"{distance:b}":
        stride = _times(_times(stride, stride, length), 2 if bit == "1" else 1, length)
    masks = [1]
    while len(masks) < neurons:
        masks.append(_times(masks[-1], stride, length))
    return np.asarray(np.array(masks)[:, None] >> np.arange(length) & 1)


def starting_windows(length: int, neurons: int, key: int) -> Array:
    """Return the last `length` bits that each neuron has seen, the register starting from `key`."""
    period = 2**length - 1
    windows = [key % period + 1]
    while len(windows) < length:
        last = windows[-1]
        fresh = (last >> (length - 1) ^ last >> (TAPS[length] - 1)) & 1
        windows.append((last << 1 | fresh) & period)
    taken = _stages_by_neuron(length, neurons) * windows
    return np.asarray(np.bitwise_xor.reduce(taken, axis=1), np.int32)
