"""Quantities as engineers write them: `10nF`, `10 nF`, `1e-8F`, `10 µs`, `1,5 nF`, `13V/us`, `5%`.

Hardware time is a whole number of nanoseconds everywhere else; it is converted here alone.
"""

import math
import numbers
import re
from decimal import Decimal

from chipsim.errors import SpecError

NS_PER_SECOND = 10**9
NEVER_NS = 2**62  # later than any run, with room to add a duration in 64 bits
LONGEST_NS = 36_525 * 86_400 * NS_PER_SECOND  # a century

_PREFIXES = {"f": -15, "p": -12, "n": -9, "u": -6, "m": -3, "": 0, "k": 3}
_LONGEST_TEXT = 400  # room for any float in full
_LONG_TIMES = {"min": 60, "h": 3_600, "d": 86_400}
_NAMES = {
    "s": "a time",
    "A": "a current",
    "V": "a voltage",
    "F": "a capacitance",
    "C": "a charge",
    "Ohm": "a resistance",
    "": "a number",
}
_EXAMPLES = {"s": "us", "A": "uA", "F": "nF", "C": "pC", "V/s": "V/us", "A/s": "uA/us"}
_SYMBOLS = {0xB5: "u", 0x3BC: "u", 0x3A9: "Ohm", 0x2126: "Ohm", 0x2212: "-"}
_QUANTITY = re.compile(
    r"([+-]?(?:\d+(?:,\d+|\.\d*)?|\.\d+)(?:e[+-]?\d{1,3})?) ?([^\d., ].*)?", re.I | re.A
)
_MAYBE_THOUSANDS = re.compile(r"[-+\N{MINUS SIGN}]?[1-9]\d{0,2}[.,]\d{3}")


def seconds(time_ns: int) -> float:
    return time_ns / NS_PER_SECOND


def may_be_thousands(number: str) -> bool:
    """Tell whether the mark in a number such as 1,250 could separate thousands."""
    return _MAYBE_THOUSANDS.fullmatch(number) is not None


def _factor(written: str, unit: str) -> Decimal | None:
    """Return what one `written` is in `unit`, or None for another dimension."""
    if "/" in unit:
        parts = [
            _factor(w.strip(), u) for w, u in zip(written.split("/"), unit.split("/"), strict=False)
        ]
        if written.count("/") == 1 and parts[0] and parts[1]:
            return parts[0] / parts[1]
        return None
    if not unit:
        return {"": Decimal(1), "%": Decimal("0.01")}.get(written)
    if unit == "s" and written.lower() in _LONG_TIMES:
        return Decimal(_LONG_TIMES[written.lower()])
    written = re.sub(r"(?<=s)ecs?$|(?<=ohm)s$", "", written, flags=re.I)
    if not written.lower().endswith(unit.lower()):
        return None
    prefix = written[: -len(unit)]
    # A capital M is mega to one engineer and milli to SPICE, so it is not guessed at.
    power = None if prefix == "M" else _PREFIXES.get(prefix.lower())
    return None if power is None else Decimal(10) ** power


def exact(value: object, unit: str, name: str) -> Decimal:
    """Return `value` in `unit`, without rounding. `name` is what an error calls it."""
    wanted = _NAMES.get(unit, f"a rate in {unit}")
    example = _EXAMPLES.get(unit, unit)
    text = " ".join(str(value).split()) if isinstance(value, str | numbers.Real) else ""
    found = len(text) <= _LONGEST_TEXT and _QUANTITY.fullmatch(text.translate(_SYMBOLS))
    if not found:
        raise SpecError(
            f"{name} is {value!r:.80}, which is not {wanted}; write it like 2.5{example}"
        )
    if "," in found[1] and may_be_thousands(found[1]):
        raise SpecError(
            f"{name} is {text}, where the comma could mark decimals or thousands; "
            "use a point, or leave it out"
        )
    number, written = Decimal(found[1].replace(",", ".")), found[2] or ""
    if not written and unit and number:
        choices = " or ".join(dict.fromkeys([text + unit, text + example]))
        raise SpecError(f"{name} is {text}, which has no unit; write it like {choices}")
    factor = _factor(written, unit) if written else Decimal(1)
    if factor is None:
        if _factor(written.replace("M", "m"), unit):
            raise SpecError(
                f"{name} is {text}, but M is mega to some and milli to SPICE; write m, or use k"
            )
        raise SpecError(f"{name} is {text}, but must be {wanted}; write it like 2.5{example}")
    return number * factor


def time_ns(value: object, name: str) -> int:
    """Return a time such as `10us` or `2h` in nanoseconds."""
    nanoseconds = exact(value, "s", name) * NS_PER_SECOND
    if not 0 <= nanoseconds <= LONGEST_NS:
        raise SpecError(f"{name} is {value}, but a time must be from 0 to {show_ns(LONGEST_NS)}")
    if nanoseconds != nanoseconds.to_integral_value():
        raise SpecError(f"{name} is {value}, but time is counted in whole nanoseconds; round it")
    return int(nanoseconds)


def on_tick(duration_ns: int, tick_ns: int, name: str) -> int:
    """Return the time, refusing one that falls between ticks."""
    if duration_ns % tick_ns:
        below_ns = duration_ns - duration_ns % tick_ns
        choices = " or ".join(show_ns(t, 18) for t in (below_ns, below_ns + tick_ns) if t)
        raise SpecError(
            f"{name} is {show_ns(duration_ns, 18)}, which falls between ticks of "
            f"{show_ns(tick_ns)}; use {choices}, or change chip.tick"
        )
    return duration_ns


def show(value: float | Decimal, unit: str, digits: int = 4) -> str:
    """Write a quantity so that `exact` reads it back."""
    if not unit or not value or "/" in unit:
        return f"{float(value):.{digits}g}{unit}"
    rounded = Decimal(f"{Decimal(str(value)):.{digits}g}")
    power = min(max(3 * math.floor(rounded.adjusted() / 3), -15), 0)
    prefix = next(p for p, p_power in _PREFIXES.items() if p_power == power)
    return f"{rounded.scaleb(-power).normalize():f}{prefix}{unit}"


def show_all(value: float, unit: str) -> str:
    """Write a quantity with as many digits as it takes to read back the same float."""
    return show(value, unit, digits=15 if float(f"{value:.15g}") == value else 17)


def show_ns(duration_ns: int, digits: int = 4) -> str:
    for name, length_s in reversed(_LONG_TIMES.items()):
        if duration_ns and duration_ns % (length_s * NS_PER_SECOND) == 0:
            return f"{duration_ns // (length_s * NS_PER_SECOND)}{name}"
    return show(Decimal(duration_ns) / NS_PER_SECOND, "s", digits)
