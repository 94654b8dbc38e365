"""Parameters as the values that commands take, and values as replies."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import TypeAlias

import numpy as np

from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import Datum, Number, Word, forms
from chipsim.kernels.compiler import Array

Reply: TypeAlias = "int | float | str | Array | tuple[Reply, ...]"

_MULTIPLIERS = {
    "EX": 18, "PE": 15, "T": 12, "G": 9, "MA": 6, "K": 3, "": 0,
    "M": -3, "U": -6, "N": -9, "P": -12, "F": -15, "A": -18,
}  # fmt: skip
_MULTIPLES = {("S", "MIN"): 60, ("S", "HR"): 3_600, ("S", "D"): 86_400, ("OHM", "MOHM"): 10**6}
_INFINITY, _NOT_A_NUMBER = 9.9e37, 9.91e37  # as SCPI writes them


def _wrong_type(datum: Datum, wanted: str) -> ScpiError:
    given = {Number: "a number", bytes: "a block"}.get(type(datum)) or repr(datum)
    return ScpiError(Code.DATA_TYPE_ERROR, f"expected {wanted}, not {given}")


def quantity(datum: Datum, unit: str = "") -> Decimal:
    """Return a number in `unit`, which is also what one without a suffix is in."""
    if not isinstance(datum, Number):
        raise _wrong_type(datum, "a number")
    (value, suffix), unit = datum, unit.upper()
    if not suffix:
        return value
    if not unit:
        raise ScpiError(Code.SUFFIX_NOT_ALLOWED, f"this number has no unit; leave out {suffix}")
    if (unit, suffix) in _MULTIPLES:
        return value * _MULTIPLES[unit, suffix]
    if not suffix.endswith(unit) or suffix.removesuffix(unit) not in _MULTIPLIERS:
        raise ScpiError(Code.INVALID_SUFFIX, f"{suffix} is no multiple of {unit}; try U{unit}")
    return value.scaleb(_MULTIPLIERS[suffix.removesuffix(unit)])


def real(datum: Datum) -> float:
    return float(quantity(datum))


def volts(datum: Datum) -> float:
    return float(quantity(datum, "V"))


def duration(datum: Datum) -> str:
    return f"{quantity(datum, 's')}s"


def whole(low: int = 0, high: int = 2**63 - 1) -> Callable[[Datum], int]:
    def convert(datum: Datum) -> int:
        number = quantity(datum).to_integral_value(ROUND_HALF_UP)  # IEEE 488.2 asks for rounding
        if not low <= number <= high:
            raise ScpiError(Code.DATA_OUT_OF_RANGE, f"{number:.20g} is not from {low} to {high}")
        return int(number)

    return convert


def text(datum: Datum) -> str:
    if not isinstance(datum, str):
        raise _wrong_type(datum, "a name in quotes")
    return str(datum)


def choice(*mnemonics: str) -> Callable[[Datum], str]:
    """Return a converter to the short form of one of these."""

    def convert(datum: Datum) -> str:
        if not isinstance(datum, Word):
            raise _wrong_type(datum, " or ".join(mnemonics))
        for short, long in map(forms, mnemonics):
            if datum.upper() in (short, long):
                return short
        raise ScpiError(Code.ILLEGAL_PARAMETER_VALUE, f"{datum} is not {' or '.join(mnemonics)}")

    return convert


def as_given(datum: Datum) -> Datum:
    return datum


@dataclass
class Format:
    """How arrays travel. Blocks are accepted whatever the kind of the replies."""

    kind: str = "ASC"
    bits: int = 32
    byte_order: str = "NORM"

    @property
    def _dtype(self) -> str:
        return f"{'>' if self.byte_order == 'NORM' else '<'}f{self.bits // 8}"

    def array(self, data: Sequence[Datum]) -> Array:
        """Return the numbers of one block, or of a list."""
        block, size = data[0], self.bits // 8
        if len(data) > 1 or not isinstance(block, bytes):
            return np.array(list(map(real, data)))
        if len(block) % size:
            raise ScpiError(
                Code.INVALID_BLOCK_DATA,
                f"{len(block)} bytes are no whole number of {self.bits}-bit floats; see FORMat",
            )
        numbers = np.frombuffer(block, self._dtype)
        # Round numbers in the wrong byte order are subnormal, and would pass for zeros.
        with np.errstate(invalid="ignore"):
            if ((numbers != 0) & (np.abs(numbers) < np.finfo(numbers.dtype).tiny)).any():
                raise ScpiError(
                    Code.ILLEGAL_PARAMETER_VALUE,
                    f"the block's bytes seem not to be in {self.byte_order} order; "
                    "NORMal is big-endian, and FORMat:BORDer SWAPped is little-endian",
                )
            return numbers.astype(np.float64)

    def encode(self, reply: Reply) -> bytes:
        if isinstance(reply, np.ndarray):
            if self.kind == "ASC":
                return self.encode(tuple(reply.ravel().tolist()))
            block = reply.astype(self._dtype).tobytes()
            return b"#%d%d%b" % (len(str(len(block))), len(block), block)
        if isinstance(reply, tuple):
            return b",".join(map(self.encode, reply))
        if isinstance(reply, Word):
            return reply.encode()
        if isinstance(reply, str):
            return b'"%b"' % reply.replace('"', '""').encode("unicode_escape")
        if isinstance(reply, int):
            return b"%d" % reply
        if not math.isfinite(reply):
            reply = _NOT_A_NUMBER if math.isnan(reply) else math.copysign(_INFINITY, reply)
        mantissa, letter, exponent = repr(float(reply)).upper().partition("E")
        return f"{mantissa}{'' if '.' in mantissa else '.0'}{letter}{exponent}".encode()
