"""Checking the plain whole numbers among a run's options."""

from chipsim import units
from chipsim.errors import SpecError


def whole_number(written: object, name: str, low: int = 0, high: int = 2**63 - 1) -> int:
    number = units.exact(written, "", name)
    if number != number.to_integral_value() or not low <= number <= high:
        raise SpecError(f"{name} is {written}, but must be a whole number from {low} to {high:,}")
    return int(number)
