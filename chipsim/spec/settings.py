"""The settings of one run: the board's, under those that the user gave."""

import functools
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, Self, cast

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.spec import schedule
from chipsim.spec.board import Board, Entry, find_setting
from chipsim.spec.catalogue import CASCADE_ONLY, CHIP, IMPAIRMENTS, SOFTWARE
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.schedule import Point
from chipsim.spec.setting import Value


def _switched_off(without: str | Iterable[str], board: Board) -> frozenset[str]:
    written = ",".join([without] if isinstance(without, str) else map(str, without))
    names = {name.strip().lower() for name in written.split(",")} - {""}
    present = {board.catalogue[name].impairment for name in board.entries} - {""}
    for name in sorted(names - {"all"}):
        if name not in IMPAIRMENTS:
            raise unknown("impairment", name, [*IMPAIRMENTS, "all"])
        if name not in present:
            has = ", ".join(sorted(present)) or "none"
            raise SpecError(f"{board.name} has no {name} to switch off; its impairments: {has}")
    return frozenset(present if "all" in names else names)


class Change(NamedTuple):
    """A setting that applies from some time on."""

    at_ns: int | None  # None for when training has ended
    name: str
    value: Value


@dataclass(frozen=True)
class Settings:
    board: Board
    given: Mapping[str, Value] = field(default_factory=dict)
    without: frozenset[str] = frozenset()
    defaults: Mapping[str, Entry] = field(default_factory=dict)  # for the task and rule
    changes: tuple[Change, ...] = ()  # still to come
    past_changes: tuple[Change, ...] = ()  # these stand over `given`

    @classmethod
    def of(
        cls, board: Board, given: Mapping[str, object], without: str | Iterable[str] = ()
    ) -> Self:
        return cls(board, without=_switched_off(without, board)).changed(given)

    def changed(self, written: Mapping[str, object], now_ns: int = 0) -> Self:
        """Return these settings with what the user wrote: VALUE, VALUE@TIME, or a list of such."""
        given, past_changes, changes = dict(self.given), list(self.past_changes), []
        for name, texts in written.items():
            setting = find_setting(name, self.board.machine, self.board.name)
            if setting.name.startswith(CASCADE_ONLY) and not self.board.is_cascade:
                raise SpecError(
                    f"{setting.name} has no effect on {self.board.name}; use --board cascade"
                )
            if setting.impairment in self.without:
                raise SpecError(
                    f"{setting.name} has no effect with {setting.impairment} switched off; "
                    "leave out one or the other"
                )
            are_several = isinstance(texts, list | tuple)
            if setting.kind == "schedule" and isinstance(texts, list | tuple):
                are_several = bool(texts) and all(isinstance(text, str) for text in texts)
            for text in cast(Iterable[object], texts) if are_several else [texts]:
                value, is_timed, when = str(text).partition("@")
                if not is_timed and (now_ns or past_changes):
                    past_changes.append(Change(now_ns, setting.name, setting.parse(text)))
                elif not is_timed:
                    given[setting.name] = setting.parse(text)
                elif setting.fixed:
                    raise SpecError(f"{setting.name} is fixed at power-on; leave out @{when}")
                else:
                    changes.append(
                        Change(self.moment(when, setting.name), setting.name, setting.parse(value))
                    )
        return replace(self, given=given, past_changes=tuple(past_changes)).with_changes(changes)

    def with_changes(self, added: Iterable[Change]) -> Self:
        changes = [*self.changes, *added]
        changes.sort(key=lambda change: units.NEVER_NS if change.at_ns is None else change.at_ns)
        changed = replace(self, changes=tuple(changes))
        for stage in changed.stages():
            stage._check()
        return changed

    def moment(self, written: str, subject: str) -> int | None:
        """Return the time after an `@`, or None for `idle`."""
        if written.strip().lower() == "idle" and self.board.machine != SOFTWARE:
            return None
        return self.time_ns(written, f"the time of {subject}")

    def time_ns(self, written: object, name: str) -> int:
        """Return a span of this board's hardware time."""
        if self.board.machine == SOFTWARE:
            raise SpecError(
                f"{name} is given, but software has no hardware time; use another board"
            )
        return units.on_tick(units.time_ns(written, name), self.tick_ns, name)

    def after(self, change: Change) -> Self:
        changes = list(self.changes)
        changes.remove(change)
        return replace(self, changes=tuple(changes), past_changes=(*self.past_changes, change))

    @functools.cached_property
    def _chosen(self) -> dict[str, Value]:
        return {**self.given, **{change.name: change.value for change in self.past_changes}}

    @property
    def at_power_on(self) -> Self:
        return replace(self, past_changes=(), changes=(*self.past_changes, *self.changes))

    def stages(self) -> Iterator[Self]:
        """Yield these settings, and then as they will be after each change."""
        stage = self
        yield stage
        for change in self.changes:
            yield (stage := stage.after(change))

    def _check(self) -> None:
        if self.board.is_cascade and self.whole("chip.neurons") != TILE_NEURONS:
            raise SpecError(
                f"chip.neurons is {self.whole('chip.neurons')}, but a cascade's chips have "
                f"{TILE_NEURONS}; set cascade.chips, or use --board learning-chip"
            )
        # The user's own values first: if one of them is between ticks, that is the likely mistake.
        for name in dict.fromkeys([*self._chosen, *self.board.entries]):
            setting = self.board.catalogue[name]
            if setting.on_tick:
                units.on_tick(self.whole(name), self.tick_ns, name)
            if name in self._chosen and setting.only_with:
                other, needed = setting.only_with
                if self.value(other) != needed:
                    shown = self.board.catalogue[other].show(needed)
                    raise SpecError(f"{name} has no effect unless {other}={shown}; leave it out")
        for point in self.schedule:
            units.on_tick(point.time_ns, self.tick_ns, f"a time in {schedule.NAME}")

    def _why_unused(self, name: str, rule: str, connect: str) -> str:
        setting = self.board.catalogue[name]
        if setting.rules and rule not in setting.rules:
            return f"under {rule} on {self.board.name}; use --rule {setting.rules[0]}, or"
        if setting.connects and connect not in setting.connects:
            return f"with {connect} connections; use --connect {setting.connects[0]}, or"
        if name.startswith("rule.") and name not in self.defaults:
            return f"on this task under {rule} on {self.board.name};"
        return ""

    def refuse_unused(self, rule: str, connect: str) -> None:
        """Refuse a given setting that this run never reads: a dead knob looks like a finding."""
        for name in [*self.given, *(change.name for change in self.changes)]:
            if why := self._why_unused(name, rule, connect):
                raise SpecError(f"{name} has no effect {why} leave it out")

    def as_options(self, rule: str, connect: str) -> dict[str, str | list[str]]:
        """Return every setting that a run uses, with its changes, as `changed` takes them."""
        first, written = self.at_power_on, {}
        for name, entry in first.entries().items():
            setting = self.board.catalogue[name]
            is_overruled = (
                setting.only_with and first.value(setting.only_with[0]) != setting.only_with[1]
            )
            if not (
                is_overruled
                or setting.impairment in self.without
                or self._why_unused(name, rule, connect)
            ):
                written[name] = [setting.show(entry.value)]
        for at_ns, name, value in first.changes:
            when = "idle" if at_ns is None else units.show_ns(at_ns, 19)
            written.get(name, []).append(f"{self.board.catalogue[name].show(value)}@{when}")
        return {name: texts if len(texts) > 1 else texts[0] for name, texts in written.items()}

    def entries(self) -> dict[str, Entry]:
        """Return every setting with its origin, in the catalogue's order."""
        given = {name: Entry(value, "given") for name, value in self._chosen.items()}
        merged = {**self.defaults, **self.board.entries, **given}
        if "bus.kind" in merged:
            merged.setdefault("bus.latency", merged[f"{merged['bus.kind'].value}.latency"])
        return {name: merged[name] for name in self.board.catalogue if name in merged}

    @functools.cached_property
    def _values(self) -> dict[str, Value]:
        catalogue = self.board.catalogue
        return {
            name: 0 if catalogue[name].impairment in self.without else entry.value
            for name, entry in self.entries().items()
        }

    def uses(self, name: str) -> bool:
        """Say whether a `rule.*` setting applies to the lesson, and is not off."""
        return name in self.defaults and self._values[name] is not None

    def value(self, name: str) -> Value:
        return self._values[name]

    def whole(self, name: str) -> int:
        """Return a count, or a time in nanoseconds. Off is 0."""
        return int(self.value(name) or 0)

    def real(self, name: str) -> float:
        return float(self.value(name) or 0)

    def ticks(self, name: str) -> int:
        return self.whole(name) // self.tick_ns

    @property
    def tick_ns(self) -> int:
        """Every span of hardware time is a multiple of this."""
        return self.whole("chip.tick") if "chip.tick" in self._values else 1

    @functools.cached_property
    def schedule(self) -> list[Point]:
        """The points of `anneal.schedule`; none if it is off."""
        written = self._values.get(schedule.NAME)
        return schedule.parse(written, self.board.catalogue[schedule.NAME].unit) if written else []

    @property
    def final_gain(self) -> float:
        return self.schedule[-1].gain if self.schedule else self.real("anneal.final_gain")

    @property
    def anneal_ns(self) -> int:
        return self.schedule[-1].time_ns if self.schedule else self.whole("anneal.duration")

    @property
    def room(self) -> int | None:
        """The most neurons that a network may have, if the machine cannot be rewired for more."""
        is_one_chip = self.board.machine == CHIP and not self.board.is_cascade
        return self.whole("chip.neurons") if is_one_chip else None

    @property
    def max_weight(self) -> int:
        """The largest whole-number weight."""
        return (1 << self.whole("chip.weight_bits")) - 1

    @property
    def weight_step(self) -> float:
        """One step of a whole-number weight, in weight units."""
        return self.whole("chip.full_scale_units") / self.max_weight
