"""A lesson: what is to be learned, by which network, under which rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from chipsim.errors import SpecError
from chipsim.spec import rules
from chipsim.spec.board import Board
from chipsim.spec.catalogue import CHIP, SOFTWARE
from chipsim.spec.defaults import defaults_for
from chipsim.spec.network import LISTED, SEQUENTIAL, Connect, Network, is_listed, parse_layers
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task


@dataclass(frozen=True)
class Lesson:
    task: Task
    network: Network
    rule: str
    own_rule: type[Any] | None = None  # the user's class, which runs with the settings of `rule`

    @property
    def rule_name(self) -> str:
        return self.own_rule.__name__ if self.own_rule else self.rule

    def with_defaults(self, settings: Settings) -> Settings:
        """Return the settings with this lesson's `rule.*` defaults beneath them."""
        defaults = defaults_for(
            self.task.kind, self.rule, settings.board.machine, self.network.behaves_as
        )
        return replace(settings, defaults=defaults.entries)


def plan_lesson(
    task: Task,
    board: Board,
    rule: rules.Choice = None,
    layers: str | Sequence[int] | None = None,
    connect: Connect = None,
    room: int | None = None,
) -> Lesson:
    """Fill in what the user left open. A table's default network shrinks to `room` neurons."""
    own_rule, rule = rules.own_class(rule), rules.chosen(rule, task.kind, board.machine)
    if is_listed(connect) and layers is None:
        raise SpecError("links name neurons by number, so they need layers; give those, like 2-2-1")
    kind = LISTED if is_listed(connect) else str(connect or "")
    defaults = defaults_for(task.kind, rule, board.machine, kind)
    if layers is None:
        inputs, outputs = task.widths
        hidden = defaults.hidden or defaults.hidden_per_input * inputs
        if room and task.kind == "table":
            hidden = max(1, min(hidden, room - inputs - outputs - 1))
        sizes = parse_layers((inputs, hidden, outputs))
    else:
        sizes = parse_layers(layers)
        task = task.with_outputs(sizes[-1])
    if connect is None:
        is_layered = layers is not None and defaults.connect == "direct"
        connect = "layered" if is_layered else defaults.connect
    lesson = Lesson(
        task, Network.of(sizes, connect, rules.FAMILIES[rule] == "annealed"), rule, own_rule
    )
    refuse_misfit(lesson, board)
    return lesson


def _refuse_listed_misfit(lesson: Lesson, board: Board) -> None:
    network, rule, on_chip = lesson.network, lesson.rule, board.machine == CHIP
    if lesson.task.steps > 1:
        raise SpecError(
            f"{lesson.task.name} is a sequence, and listed links do not remember; "
            "use --connect elman"
        )
    if not network.two_way and (on_chip or rule == "backprop"):
        for target, source in np.argwhere(np.triu(network.links[:-1, :-1]))[:1]:
            other = "--board xor-boards" if on_chip else "--rule recurrent-backprop"
            raise SpecError(
                f"the link {source} -> {target} runs backward, but {rule} on {board.name} needs "
                f"each to feed a later neuron; renumber the neurons, or use {other}"
            )
    if on_chip and rule == "node-perturbation":
        for neuron in np.flatnonzero(network.links.any(axis=1) & ~network.links[:, -1])[:1]:
            raise SpecError(
                f"{rule} nudges a neuron of the chip through its link from the bias; "
                f"add bias -> {neuron}"
            )


def refuse_misfit(lesson: Lesson, board: Board) -> None:
    task, network, rule = lesson.task, lesson.network, lesson.rule
    inputs, outputs = task.widths
    if (network.layers[0], network.layers[-1]) != task.widths:
        fitting = "-".join(map(str, (inputs, *network.layers[1:-1], outputs)))
        raise SpecError(
            f"layers is {network}, but {task.name} has {inputs} inputs and {outputs} outputs; "
            f"use {fitting}"
        )
    if rules.FAMILIES[rule] == "analytic" and board.machine != SOFTWARE:
        raise SpecError(
            f"{board.name} cannot run {rule}, which needs a backward path and each neuron's slope; "
            "use --board software, or --rule weight-perturbation"
        )
    if task.steps > 1 and rule not in ("weight-perturbation", "parallel-perturbation"):
        raise SpecError(
            f"{rule} learns from one steady state, but {task.name} is a sequence; "
            "use --rule weight-perturbation"
        )
    if task.steps == 1 and network.connect in SEQUENTIAL:
        raise SpecError(
            f"{network.connect} connections are for sequences, and {task.name} is none; "
            "use --connect recurrent"
        )
    if network.listed:
        _refuse_listed_misfit(lesson, board)
    if rule == "backprop" and network.has_feedback:
        raise SpecError(
            f"backprop cannot follow the feedback in {network.connect} connections; "
            "use --rule recurrent-backprop"
        )
