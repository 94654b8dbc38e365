"""What one setting is: its unit, its limits, and what it has an effect on."""

import math
import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from chipsim import units
from chipsim.errors import SpecError
from chipsim.spec import schedule

Value: TypeAlias = int | float | str | None  # a time is whole nanoseconds; None is "off"


@dataclass(frozen=True)
class Setting:
    name: str
    meaning: str
    kind: Literal["time", "real", "whole", "choice", "address", "schedule"]
    machines: tuple[str, ...]
    unit: str = ""
    low: float = 0  # limits are in `unit`, and inclusive
    high: float = math.inf
    choices: tuple[str, ...] = ()
    unit_optional: bool = False
    may_be_off: bool = False
    off_word: str = "off"
    on_tick: bool = False
    fixed: bool = False  # part of how the machine is built, so it cannot change after power-on
    rules: tuple[str, ...] = ()  # the rules that use it; empty for all
    connects: tuple[str, ...] = ()  # the kinds of network that use it; empty for all
    impairment: str = ""  # what switches it to zero
    only_with: tuple[str, Value] | None = None  # another setting, and the value that it must have

    def parse(self, written: object) -> Value:
        """Return the value that the user wrote, or refuse it. Nothing is clipped or rounded."""
        word = str(written).strip().lower()
        if self.may_be_off and word == self.off_word:
            return None
        if self.kind == "schedule":
            return schedule.show(schedule.parse(written, self.unit), self.unit)
        if self.kind == "choice":
            if word not in self.choices:
                raise SpecError(
                    f"{self.name} is {written!r}; choose from {', '.join(self.choices)}"
                )
            return word
        if self.kind == "address":
            if not re.fullmatch(r"0x[0-9a-f]{1,8}|[0-9]{1,10}", word):
                raise SpecError(
                    f"{self.name} is {written!r}; write 32 bits in hex, like 0x20000000"
                )
            return int(word, 16 if "x" in word else 10)
        is_bare = self.unit_optional and not word.endswith(self.unit.lower())
        number = units.exact(written, "" if is_bare else self.unit, self.name)
        if not self.low <= float(number) <= self.high or math.isinf(number):
            raise SpecError(f"{self.name} is {written}, but must be {self._limits()}")
        if self.kind == "time":
            return units.time_ns(written, self.name)
        if self.kind == "real":
            return float(number)
        if number != number.to_integral_value():
            raise SpecError(f"{self.name} is {written}, but must be a whole number")
        return int(number)

    def show(self, value: Value) -> str:
        """Write a value so that `parse` reads it back exactly."""
        if value is None or isinstance(value, str):
            return value or self.off_word
        if self.kind == "address":
            return f"{int(value):#010x}"
        if self.kind == "time":
            return units.show_ns(int(value), digits=19)
        return units.show_all(value, self.unit)

    def _limits(self) -> str:
        low, high = (units.show(min(x, 1e99), self.unit, digits=12) for x in (self.low, self.high))
        limits = f"at least {low}" if math.isinf(self.high) else f"from {low} to {high}"
        return limits + (f", or {self.off_word}" if self.may_be_off else "")
