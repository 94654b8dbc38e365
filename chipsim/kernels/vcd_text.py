"""Changes of value as the text of a VCD file (IEEE 1800, section 21.7.2).

Each `_put` function writes at `text[at]` and returns the position after what it wrote.
"""

import math

import numpy as np

from chipsim.kernels.compiler import Array, inner, kernel

REAL_DIGITS = 7
MAX_BITS = 53  # values arrive as doubles, which hold no wider integer
MAX_CHANGE_BYTES = 96  # a time stamp, the widest value and an identifier code

_ZERO, _POINT, _MINUS, _SPACE, _NEWLINE = b"0.- \n"
_STAMP, _REAL, _VECTOR, _UNKNOWN, _EXPONENT = b"#rbxe"
_NAN, _INFINITY = tuple(b"nan"), tuple(b"inf")
_WHOLE_TENS = 10 ** np.arange(19, dtype=np.int64)
_LOWEST_TEN = -170
_TENS = np.array([float(f"1e{power}") for power in range(_LOWEST_TEN, -_LOWEST_TEN)])


@kernel
def keep_changes(times_ns: Array, ids: Array, values: Array, current: Array) -> int:
    """Move to the front the entries that change `current`, update it, and return their number.

    Entries are sorted by time, then id. Of those that share both, only the last counts.
    """
    kept = 0
    for n in range(len(ids)):
        signal, value = ids[n], values[n]
        if n + 1 < len(ids) and ids[n + 1] == signal and times_ns[n + 1] == times_ns[n]:
            continue
        if value == current[signal] or (math.isnan(value) and math.isnan(current[signal])):
            continue
        current[signal] = value
        times_ns[kept], ids[kept], values[kept] = times_ns[n], signal, value
        kept += 1
    return kept


@inner
def _put(text: Array, at: int, character: int) -> int:
    text[at] = character
    return at + 1


@inner
def _put_digits(text: Array, at: int, number: int, count: int) -> int:
    """Write the last `count` decimal digits of a number that is not negative."""
    rest, ten = np.uint64(number), np.uint64(10)
    for place in range(at + count - 1, at - 1, -1):
        text[place] = np.uint64(_ZERO) + rest % ten
        rest //= ten
    return at + count


@inner
def _put_whole(text: Array, at: int, number: int) -> int:
    count = 1
    while count < len(_WHOLE_TENS) and number >= _WHOLE_TENS[count]:
        count += 1
    return _put_digits(text, at, number, count)


@inner
def _put_real(text: Array, at: int, value: float) -> int:
    """Write a value as C's `%.7g` does, but with an unpadded exponent."""
    if value == 0:
        return _put(text, at, _ZERO)
    if value < 0:
        at = _put(text, at, _MINUS)
    if not math.isfinite(value):
        for character in _NAN if math.isnan(value) else _INFINITY:
            at = _put(text, at, character)
        return at

    exponent = math.floor(math.log10(abs(value)))
    shift = REAL_DIGITS - 1 - exponent
    half = shift // 2  # in two steps, because 10**shift overflows for the smallest values
    digits = int(abs(value) * _TENS[half - _LOWEST_TEN] * _TENS[shift - half - _LOWEST_TEN] + 0.5)
    if digits == _WHOLE_TENS[REAL_DIGITS]:
        digits, exponent = digits // 10, exponent + 1

    plain = -4 <= exponent < REAL_DIGITS
    decimals = REAL_DIGITS - 1 - (exponent if plain else 0)
    whole, fraction = divmod(digits, _WHOLE_TENS[decimals])
    at = _put_whole(text, at, whole)
    if fraction:
        at = _put_digits(text, _put(text, at, _POINT), fraction, decimals)
        while text[at - 1] == _ZERO:
            at -= 1
    if plain:
        return at
    at = _put(text, at, _EXPONENT)
    if exponent < 0:
        at = _put(text, at, _MINUS)
    return _put_whole(text, at, abs(exponent))


@inner
def put_bits(text: Array, at: int, value: float, bits: int, signed: bool, padded: bool) -> int:
    """Write a value in two's complement, or `x` if these bits cannot hold it."""
    lowest = -(1 << (bits - 1)) if signed else 0
    if not (lowest <= value < lowest + (1 << bits) and value == int(value)):
        return _put(text, at, _UNKNOWN)
    while not padded and bits > 1 and not int(value) >> (bits - 1):
        bits -= 1  # the standard asks for the shortest form
    for bit in range(bits - 1, -1, -1):
        at = _put(text, at, _ZERO + ((int(value) >> bit) & 1))
    return at


@kernel
def format_changes(
    times_ns: Array,
    ids: Array,
    values: Array,
    stamped_ns: int,
    bits: Array,
    signed: Array,
    codes: Array,
    text: Array,
) -> int:
    """Write a line for each change, and a stamp for each time after `stamped_ns`; return the size.

    `bits`, `signed` and `codes` have a row for each signal; a short code is padded with zeros.
    """
    at = 0
    for n in range(len(ids)):
        signal = ids[n]
        if times_ns[n] != stamped_ns:
            stamped_ns = times_ns[n]
            at = _put(text, _put_whole(text, _put(text, at, _STAMP), stamped_ns), _NEWLINE)
        if bits[signal] == 0:
            at = _put_real(text, _put(text, at, _REAL), values[n])
        else:
            if bits[signal] > 1:
                at = _put(text, at, _VECTOR)
            at = put_bits(text, at, values[n], bits[signal], signed[signal], False)
        if bits[signal] != 1:
            at = _put(text, at, _SPACE)
        for place in range(codes.shape[1]):
            if codes[signal, place]:
                at = _put(text, at, codes[signal, place])
        at = _put(text, at, _NEWLINE)
    return at
