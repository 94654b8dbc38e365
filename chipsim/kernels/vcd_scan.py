"""The body of a VCD file (IEEE 1800, section 21.7.2) as changes of value.

A word is `text[start:end]`, between white space. Lines mean nothing.
"""

import math

import numpy as np

from chipsim.kernels.compiler import Array, inner, kernel, unsigned

AT, STEP, FIRST_STEP, PROBLEM = range(4)  # of `state`; FIRST_STEP is -1 until it is known
BAD_WORD, BAD_TIME, EARLIER_TIME, BAD_VALUE, UNDECLARED, UNFINISHED = range(1, 7)
CODE_MODULUS = 2**55 - 55  # a prime; an identifier code's key is its bytes, as a number, modulo it

_ZERO, _ONE, _NINE, _POINT, _PLUS, _MINUS, _SPACE, _STAMP, _KEYWORD = b"019.+- #$"
_VECTOR, _REAL, _STRING, _EXPONENT = b"brse"
_SMALL_LETTER = 0x20
_COMMENT, _END, _NAN, _INF, _INFINITY = (
    np.frombuffer(word, np.uint8) for word in (b"$comment", b"$end", b"nan", b"inf", b"infinity")
)
_IS_LEVEL = np.isin(np.arange(256), list(b"01xXzZuUwWhHlL-"))  # from u on they are VHDL's
_MOST_TO_EXTEND = (2**63 - 10) // 10  # another digit still fits
_TENS = np.array([float(f"1e{power}") for power in range(301)])


@inner
def _word(text: Array, at: int) -> tuple[int, int]:
    """Return the next word, which is empty at the end of the text."""
    while at < len(text) and text[unsigned(at)] <= _SPACE:
        at += 1
    end = at
    while end < len(text) and text[unsigned(end)] > _SPACE:
        end += 1
    return at, end


@inner
def _spells(text: Array, start: int, end: int, word: Array) -> bool:
    same = 0
    while same < min(end - start, len(word)) and text[start + same] | _SMALL_LETTER == word[same]:
        same += 1
    return same == len(word) == end - start


@inner
def _digits(text: Array, at: int, end: int, number: int) -> tuple[int, int, int]:
    """Extend a number. Return it, where the digits end, and how many of them did not fit."""
    dropped = 0
    while at < end and _ZERO <= text[unsigned(at)] <= _NINE:
        if number <= _MOST_TO_EXTEND:
            number = number * 10 + (text[unsigned(at)] - _ZERO)
        else:
            dropped += 1
        at += 1
    return number, at, dropped


@inner
def _sign(text: Array, at: int, end: int) -> tuple[int, int]:
    if at < end and (text[at] == _MINUS or text[at] == _PLUS):
        return -1 if text[at] == _MINUS else 1, at + 1
    return 1, at


@inner
def _time(text: Array, start: int, end: int) -> int:
    """Return a time stamp's number, or -1. Some simulators write 5.0 for 5."""
    step, at, dropped = _digits(text, start, end, 0)
    fraction = 0
    if start < at < end and text[at] == _POINT:
        fraction, at, _ = _digits(text, at + 1, end, 0)
    return step if start < at == end and not dropped and not fraction else -1


@inner
def _real(text: Array, start: int, end: int) -> tuple[float, bool]:
    """Return a number in the form of C's %g, and whether it was one."""
    sign, start = _sign(text, start, end)
    number, at, power = _digits(text, start, end, 0)
    count = at - start
    if at < end and text[at] == _POINT:
        point = at
        number, at, dropped = _digits(text, point + 1, end, number)
        count += at - point - 1
        power -= at - point - 1 - dropped
    if not count:
        if _spells(text, start, end, _INF) or _spells(text, start, end, _INFINITY):
            return sign * math.inf, True
        return math.nan, _spells(text, start, end, _NAN)
    if at + 1 < end and text[at] | _SMALL_LETTER == _EXPONENT:
        direction, at = _sign(text, at + 1, end)
        exponent, at, _ = _digits(text, at, end, 0)
        power += direction * min(exponent, len(text) + len(_TENS) * 2)
    # Dividing by an exact power of ten rounds correctly, as multiplying by its inverse would not.
    first = min(abs(power), len(_TENS) - 1)
    rest = min(abs(power) - first, len(_TENS) - 1)
    if power < 0:
        return sign * number / _TENS[first] / _TENS[rest], at == end
    return sign * number * _TENS[first] * _TENS[rest], at == end


@inner
def _levels(text: Array, start: int, end: int, bits: int, signed: bool) -> tuple[float, bool]:
    """Return a vector's value, and whether it was one. A short one extends with zeros."""
    value = -1.0 if signed and end - start == bits and text[start] == _ONE else 0.0
    is_valid = start < end and (end - start <= bits or bits == 0)
    for at in range(start, end):
        level = text[unsigned(at)]
        value = 2 * value + (level - _ZERO if _ZERO <= level <= _ONE else math.nan)
        is_valid &= _IS_LEVEL[level]
    return value, is_valid


@inner
def _variable(text: Array, start: int, end: int, keys: Array) -> int:
    """Return the place of an identifier code's key among the sorted keys, or -1."""
    key = 0
    for at in range(start, end):
        key = key * 256 + text[unsigned(at)]
        if key >= CODE_MODULUS:
            key %= CODE_MODULUS
    place, count = 0, len(keys)
    while count > 1:  # without a branch on the comparison, which could not be predicted
        half = count >> 1
        place += half * (keys[unsigned(place + half)] <= key)
        count -= half
    return place if count and keys[place] == key else -1


@kernel
def scan_changes(
    text: Array,
    stop: int,
    state: Array,
    keys: Array,
    bits: Array,
    signed: Array,
    wanted: Array,
    steps: Array,
    ids: Array,
    values: Array,
) -> int:
    """Store the changes that begin from `state[AT]` to `stop`, and return their number.

    `bits`, `signed` and `wanted` have a row for each key. `wanted` is the id to store, or -1. Each
    change takes two bytes or more. After a problem, `state[AT]` is where it is.
    """
    count, problem, step, end = 0, 0, state[STEP], state[AT]
    start = end
    while not problem:
        start, end = _word(text, end)
        if start >= stop:
            break
        first = text[start]
        if first == _STAMP:
            earlier, step = step, _time(text, start + 1, end)
            if step < earlier:
                problem = BAD_TIME if step < 0 else EARLIER_TIME
        elif first == _KEYWORD:  # $dumpvars and its kin only enclose ordinary changes
            if _spells(text, start, end, _COMMENT):
                at = start
                while at < end and not _spells(text, at, end, _END):
                    at, end = _word(text, end)
                problem = UNFINISHED if at == end else 0
            continue
        else:
            kind = first | _SMALL_LETTER
            if kind in (_VECTOR, _REAL, _STRING):
                value_start, value_end = start + 1, end
                code, end = _word(text, end)
            elif _IS_LEVEL[first]:
                value_start, value_end, code = start, start + 1, start + 1
                if code == end:  # the standard allows no space here, but some tools write one
                    code, end = _word(text, end)
            else:
                problem = BAD_WORD
                break
            place = _variable(text, code, end, keys)
            if place < 0:
                problem = UNFINISHED if code == end else UNDECLARED
            elif wanted[place] >= 0:
                if kind == _REAL:
                    value, is_valid = _real(text, value_start, value_end)
                elif kind == _STRING:
                    value, is_valid = math.nan, True
                else:
                    value, is_valid = _levels(
                        text, value_start, value_end, bits[place], signed[place]
                    )
                problem = 0 if is_valid else BAD_VALUE
                steps[count], ids[count], values[count] = step, wanted[place], value
                count += 1
        if state[FIRST_STEP] < 0:
            state[FIRST_STEP] = step
    state[AT], state[STEP], state[PROBLEM] = start, step, problem
    return count
