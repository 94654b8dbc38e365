"""The part of a checkpoint that says what the machine is, as JSON. See docs/checkpoints.md."""

import hashlib
from typing import Literal, Self

import numpy as np
import pydantic

from chipsim.sim.assembly import Description
from chipsim.sim.machine import Machine
from chipsim.spec.board import Board, Entry
from chipsim.spec.chips import ListedChip
from chipsim.spec.faults import Fault
from chipsim.spec.network import Network
from chipsim.spec.scaling import Scaling
from chipsim.spec.setting import Value
from chipsim.spec.settings import Change, Settings
from chipsim.spec.task import Task
from chipsim.version import VERSION

FORMAT = 1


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
        return Network.of(self.layers, self.links or self.connect, self.two_way)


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
    seed: int
    die: int
    built_for: StoredNetwork | None
    network: StoredNetwork
    rule: str
    own_rule: str | None = None  # the name of the user's class
    task: str
    task_kind: str
    task_fingerprint: str
    scaling: Scaling
    patterns: int
    time_ns: int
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
