"""Parameters as the values that commands take."""

from collections.abc import Callable
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, TypeAlias

from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import Datum, Number, Word, forms

# Both are given the device, since a limit may depend on its present state.
Converter: TypeAlias = Callable[[Any, Datum], Any]
Limit: TypeAlias = float | Decimal | Callable[[Any], float | Decimal]

_MULTIPLIERS = {
    "EX": 18, "PE": 15, "T": 12, "G": 9, "MA": 6, "K": 3, "": 0,
    "M": -3, "U": -6, "N": -9, "P": -12, "F": -15, "A": -18,
}  # fmt: skip
_MULTIPLES = {("S", "MIN"): 60, ("S", "HR"): 3_600, ("S", "D"): 86_400, ("OHM", "MOHM"): 10**6}


def _wrong_type(datum: Datum, wanted: str) -> ScpiError:
    given = {Number: "a number", bytes: "a block"}.get(type(datum)) or repr(datum)
    return ScpiError(Code.DATA_TYPE_ERROR, f"expected {wanted}, not {given}")


def is_word(datum: Datum, mnemonic: str) -> bool:
    return isinstance(datum, Word) and datum.upper() in forms(mnemonic)


def _multiple(suffix: str, unit: str) -> Decimal | None:
    if (unit, suffix) in _MULTIPLES:
        return Decimal(_MULTIPLES[unit, suffix])
    power = _MULTIPLIERS.get(suffix.removesuffix(unit)) if suffix.endswith(unit) else None
    return None if power is None else Decimal(1).scaleb(power)


def quantity(datum: Datum, unit: str = "") -> Decimal:
    """Return a number in `unit`, which is also what one without a suffix is in."""
    if not isinstance(datum, Number):
        raise _wrong_type(datum, "a number")
    (value, suffix), unit = datum, unit.upper()
    if not suffix:
        return value
    if not unit:
        raise ScpiError(Code.SUFFIX_NOT_ALLOWED, f"this number has no unit; leave out {suffix}")
    above, below = map(_multiple, suffix.partition("/")[::2], unit.partition("/")[::2])
    if not above or not below or ("/" in suffix) != ("/" in unit):
        raise ScpiError(Code.INVALID_SUFFIX, f"{suffix} is no multiple of {unit}; try U{unit}")
    return value * above / below


def bounded(
    datum: Datum, low: float | Decimal, high: float | Decimal, unit: str = "", rounds: bool = False
) -> Decimal:
    """Return a number within its limits, for which MINimum and MAXimum stand."""
    low, high = Decimal(str(low)), Decimal(str(high))
    if is_word(datum, "DEFault"):
        raise ScpiError(Code.ILLEGAL_PARAMETER_VALUE, "this number has no default; give one")
    if is_word(datum, "MINimum") or is_word(datum, "MAXimum"):
        number = low if is_word(datum, "MINimum") else high
    else:
        number = quantity(datum, unit)
    if rounds:  # IEEE 488.2 asks for this before the range is checked
        number = number.to_integral_value(ROUND_HALF_UP)
    if number.is_infinite():
        raise ScpiError(Code.ILLEGAL_PARAMETER_VALUE, "this number has no such limit; give one")
    if not low <= number <= high:
        raise ScpiError(
            Code.DATA_OUT_OF_RANGE,
            f"{number:.20g}{unit} is not from {low:f}{unit} to {high:f}{unit}",
        )
    return number


def _numeric(
    kind: Callable[[Decimal], object], low: Limit, high: Limit, unit: str = ""
) -> Converter:
    def convert(device: object, datum: Datum) -> object:
        least, most = (limit(device) if callable(limit) else limit for limit in (low, high))
        return kind(bounded(datum, least, most, unit, rounds=kind is int))

    return convert


def whole(low: Limit = 0, high: Limit = 2**63 - 1) -> Converter:
    return _numeric(int, low, high)


def real(low: Limit, high: Limit, unit: str = "") -> Converter:
    return _numeric(float, low, high, unit)


def duration(high: Limit) -> Converter:
    return _numeric("{}s".format, 0, high, "s")


def text(_: object, datum: Datum) -> str:
    if not isinstance(datum, str):
        raise _wrong_type(datum, "a name in quotes")
    return str(datum)


def choice(*mnemonics: str) -> Converter:
    """Return a converter to the short form of one of these."""

    def convert(_: object, datum: Datum) -> str:
        if not isinstance(datum, Word):
            raise _wrong_type(datum, " or ".join(mnemonics))
        for mnemonic in mnemonics:
            if is_word(datum, mnemonic):
                return forms(mnemonic)[0]
        raise ScpiError(Code.ILLEGAL_PARAMETER_VALUE, f"{datum} is not {' or '.join(mnemonics)}")

    return convert


def as_given(_: object, datum: Datum) -> Datum:
    return datum
