"""The part of a checkpoint that says what the machine is, as JSON. See docs/checkpoints.md."""

import hashlib
from typing import Annotated, Literal, Self

import numpy as np
import pydantic

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.sim.assembly import Description
from chipsim.sim.machine import Machine
from chipsim.spec import rules
from chipsim.spec.board import Board, Entry, check_whole
from chipsim.spec.catalogue import IMPAIRMENTS, MACHINES
from chipsim.spec.chips import ListedChip, chip_name, read_chip_list
from chipsim.spec.defaults import defaults_for
from chipsim.spec.faults import Fault, parse_faults
from chipsim.spec.network import Network, parse_layers
from chipsim.spec.scaling import Scaling
from chipsim.spec.setting import Value
from chipsim.spec.settings import Change, Settings
from chipsim.spec.task import Task
from chipsim.version import VERSION

FORMAT = 1

Count = Annotated[int, pydantic.Field(ge=0, lt=2**63)]


def fingerprint(task: Task) -> str:
    return hashlib.sha256(np.hstack([task.inputs, task.targets]).astype("<f4").data).hexdigest()


class _Stored(pydantic.BaseModel, extra="forbid"):
    pass


class StoredNetwork(_Stored):
    layers: tuple[int, ...]
    connect: str
    two_way: bool
    links: list[str] | None  # only if they are listed

    @classmethod
    def of(cls, network: Network) -> Self:
        links = list(network.written) if network.listed else None
        return cls(
            layers=network.layers, connect=network.connect, two_way=network.two_way, links=links
        )

    def built(self) -> Network:
        return Network.of(parse_layers(self.layers), self.links or self.connect, self.two_way)


class Header(_Stored):
    """Every value is stored, so that other board files or later defaults cannot change a run."""

    format: int
    version: str
    board: str
    machine: str
    board_entries: dict[str, Entry]
    chips: tuple[ListedChip, ...]
    defaults: dict[str, Entry]
    given: dict[str, Value]
    changes: tuple[Change, ...]
    past_changes: tuple[Change, ...]
    without: list[str]
    faults: tuple[Fault, ...]
    seed: Count
    die: Count
    built_for: StoredNetwork | None
    network: StoredNetwork
    rule: str
    own_rule: str | None = None  # the name of the user's class
    task: str
    task_kind: str
    task_fingerprint: str
    scaling: Scaling
    patterns: Count
    time_ns: Annotated[int, pydantic.Field(ge=0, lt=units.NEVER_NS)]
    sole_run: Literal["limit", "convergence"] | None = None

    @classmethod
    def of(cls, machine: Machine) -> Self:
        description, settings, lesson = machine.description, machine.settings, machine.driver.lesson
        return cls(
            format=FORMAT,
            version=VERSION,
            board=settings.board.name,
            machine=settings.board.machine,
            board_entries=dict(settings.board.entries),
            chips=settings.board.chips,
            defaults=dict(settings.defaults),
            given=dict(settings.given),
            changes=settings.changes,
            past_changes=settings.past_changes,
            without=sorted(settings.without),
            faults=description.faults,
            seed=description.seed,
            die=description.die,
            built_for=StoredNetwork.of(description.network) if description.network else None,
            network=StoredNetwork.of(lesson.network),
            rule=lesson.rule,
            own_rule=lesson.rule_name if lesson.own_rule else None,
            task=lesson.task.name,
            task_kind=lesson.task.kind,
            task_fingerprint=fingerprint(lesson.task),
            scaling=lesson.task.scaling,
            patterns=machine.patterns,
            time_ns=machine.now_ns,
            sole_run=machine.sole_run,
        )

    def description(self) -> Description:
        board = Board(self.board, self.machine, "", self.board_entries, self.chips)
        settings = Settings(
            board,
            self.given,
            frozenset(self.without),
            self.defaults,
            self.changes,
            self.past_changes,
        )
        network = self.built_for.built() if self.built_for else None
        return Description(settings, self.seed, self.die, network, self.faults)

    def check(self) -> None:
        """Refuse what no options and board file could have given: the header is easily edited."""
        if self.machine not in MACHINES:
            raise unknown("machine", self.machine, MACHINES)
        settings, network = self.description().settings, self.network.built()
        self._check_values(settings.board)
        check_whole(settings.board)
        if self.chips:
            listed = [{"name": chip_name(*chip), "address": at} for chip, at in self.chips]
            if read_chip_list(listed) != self.chips:
                raise SpecError("its chips are out of order")
        for name in set(self.without) - set(IMPAIRMENTS):
            raise unknown("impairment", name, IMPAIRMENTS)
        rule = rules.chosen(self.rule, self.task_kind, self.machine)
        if network.two_way != (rules.FAMILIES[rule] == "annealed"):
            raise SpecError(f"its network is not one for {rule}")
        usual = defaults_for(self.task_kind, rule, self.machine, network.behaves_as).entries
        for name in usual.keys() ^ self.defaults.keys():
            raise SpecError(f"its defaults are not those of {rule}: see {name}")
        settings.with_changes(())
        again = parse_faults(map(str, self.faults), settings)
        for fault, parsed in zip(self.faults, again, strict=True):
            if fault._replace(value=0) != parsed._replace(value=0):
                raise SpecError(f"its fault {fault} is malformed")

    def _check_values(self, board: Board) -> None:
        entries = [*self.board_entries.items(), *self.defaults.items()]
        values = [*((name, entry.value) for name, entry in entries), *self.given.items()]
        values += [(change.name, change.value) for change in (*self.changes, *self.past_changes)]
        for name, value in values:
            if name not in board.catalogue:
                raise unknown("setting", name, board.catalogue)
            setting = board.catalogue[name]
            if setting.parse(setting.show(value)) != value:
                raise SpecError(f"{name} is {value!r}, which is not as chipsim stores it")
        for at_ns, name, _ in self.changes:
            is_due = at_ns is None or self.time_ns <= at_ns <= units.LONGEST_NS
            if board.catalogue[name].fixed or not is_due:
                raise SpecError(f"{name} cannot change at {at_ns} ns")
