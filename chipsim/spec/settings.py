"""The settings of one run: the board's, under those that the user gave."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.spec.board import Board, Entry, find_setting
from chipsim.spec.catalogue import IMPAIRMENTS, SETTINGS
from chipsim.spec.setting import Value


def _switched_off(without: str | Iterable[str], board: Board) -> frozenset[str]:
    written = ",".join([without] if isinstance(without, str) else map(str, without))
    names = {name.strip().lower() for name in written.split(",")} - {""}
    present = {SETTINGS[name].impairment for name in board.entries} - {""}
    for name in sorted(names - {"all"}):
        if name not in IMPAIRMENTS:
            raise unknown("impairment", name, [*IMPAIRMENTS, "all"])
        if name not in present:
            has = ", ".join(sorted(present)) or "none"
            raise SpecError(f"{board.name} has no {name} to switch off; its impairments: {has}")
    return frozenset(present if "all" in names else names)


@dataclass(frozen=True)
class Settings:
    board: Board
    given: Mapping[str, Value] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    defaults: Mapping[str, Entry] = field(default_factory=dict)  # for the task and rule

    @classmethod
    def of(
        cls, board: Board, given: Mapping[str, object], without: str | Iterable[str] = ()
    ) -> Self:
        return cls(board, without=_switched_off(without, board)).changed(given)

    def changed(self, written: Mapping[str, object]) -> Self:
        """Return these settings with some replaced by what the user wrote."""
        given = dict(self.given)
        for name, text in written.items():
            setting = find_setting(name, self.board.machine, self.board.name)
            if setting.impairment in self.without:
                raise SpecError(
                    f"{setting.name} has no effect with {setting.impairment} switched off; "
                    "leave out one or the other"
                )
            given[setting.name] = setting.parse(text)
        changed = replace(self, given=given)
        changed._check()
        return changed

    def _check(self) -> None:
        # The user's own values first: if one of them is between ticks, that is the likely mistake.
        for name in dict.fromkeys([*self.given, *self.board.entries]):
            setting = SETTINGS[name]
            if setting.on_tick:
                units.on_tick(self.whole(name), self.whole("chip.tick"), name)
            if name in self.given and setting.only_with:
                other, needed = setting.only_with
                if self.value(other) != needed:
                    raise SpecError(f"{name} has no effect unless {other}={needed}; leave it out")

    def refuse_unused(self, rule: str) -> None:
        """Refuse a given setting that this rule never reads: a dead knob looks like a finding."""
        for name in self.given:
            rules = SETTINGS[name].rules
            if (rules and rule not in rules) or not (
                name in self.board.entries or name in self.defaults
            ):
                raise SpecError(
                    f"{name} has no effect under {rule} on {self.board.name}; leave it out"
                    + (f", or use --rule {rules[0]}" if rules and rule not in rules else "")
                )

    def entries(self) -> dict[str, Entry]:
        """Return every setting with its origin, in the catalogue's order."""
        given = {name: Entry(value, "given") for name, value in self.given.items()}
        merged = {**self.defaults, **self.board.entries, **given}
        return {name: merged[name] for name in SETTINGS if name in merged}

    def value(self, name: str) -> Value:
        if SETTINGS[name].impairment in self.without:
            return 0
        if name in self.given:
            return self.given[name]
        return (self.board.entries.get(name) or self.defaults[name]).value

    def whole(self, name: str) -> int:
        """Return a count, or a time in nanoseconds. Off is 0."""
        return int(self.value(name) or 0)

    def real(self, name: str) -> float:
        return float(self.value(name) or 0)

    def ticks(self, name: str) -> int:
        return self.whole(name) // self.whole("chip.tick")

    @property
    def max_weight(self) -> int:
        """The largest whole-number weight."""
        return (1 << self.whole("chip.weight_bits")) - 1

    @property
    def weight_step(self) -> float:
        """One step of a whole-number weight, in weight units."""
        return self.whole("chip.full_scale_units") / self.max_weight
