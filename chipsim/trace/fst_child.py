"""The program that reads an FST file for `FstSource`, with pywellen.

On a damaged file that library prints panics or aborts, so it gets a process of its own. The request
and the replies are pickles on the standard streams. Without chipsim or numpy it starts in 20 ms.
"""

import math
import os
import pickle
import sys
from array import array
from contextlib import suppress
from typing import Any, BinaryIO

_CHANGES_A_PIECE = 100_000
_MOST_FLOAT_BITS = 1023


class _EnoughError(Exception):
    """The only way to end pywellen's stream early."""


def _header(waveform: Any) -> object:
    scale = waveform.timescale
    power = scale.unit.to_exponent() if scale else None
    declared = [(v.full_name, v.var_type, v.bitwidth or 0) for v in waveform.all_vars()]
    return None if power is None else (scale.factor, power), declared


def _stream(
    waveform: Any, variable: Any, signed: bool, until: float, index: int, replies: BinaryIO
) -> None:
    """Send one signal's changes. Streaming several at once costs a slow look-up for each change."""
    steps: list[int] = []
    values: list[Any] = []
    bits = variable.bitwidth or 0

    def number(value: Any) -> float:
        # pywellen gives a value with unknown bits as text, and every integer as unsigned.
        if not isinstance(value, int):
            return math.nan
        value -= (value >> bits - 1 << bits) if signed else 0
        return value if value.bit_length() <= _MOST_FLOAT_BITS else math.inf

    def hand_over() -> None:
        numbers = array("d", values if variable.is_real else map(number, values))
        pickle.dump((index, array("Q", steps), numbers), replies)
        replies.flush()
        steps.clear()
        values.clear()

    def take(step: int, _: object, value: object) -> None:
        if step > until:
            raise _EnoughError
        steps.append(step)
        values.append(value)
        if len(steps) == _CHANGES_A_PIECE:
            hand_over()

    with suppress(_EnoughError):
        waveform.stream_changes(take, [variable])
    if steps:
        hand_over()


def main() -> None:
    import pywellen

    path, wanted, until = pickle.load(sys.stdin.buffer)
    with os.fdopen(os.dup(1), "wb") as replies:
        os.dup2(2, 1)  # the library prints its warnings there
        waveform = pywellen.Waveform(path, stream_only=True)
        if wanted is None:
            pickle.dump(_header(waveform), replies)
        variables = {variable.full_name: variable for variable in waveform.all_vars()}
        for index, (name, signed) in enumerate(wanted or ()):
            _stream(waveform, variables[name], signed, until, index, replies)


if __name__ == "__main__":
    main()
