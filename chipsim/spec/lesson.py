"""A lesson: what is to be learned, by which network, under which rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chipsim.errors import SpecError
from chipsim.spec import rules
from chipsim.spec.board import Board
from chipsim.spec.catalogue import SOFTWARE
from chipsim.spec.defaults import defaults_for
from chipsim.spec.network import SEQUENTIAL, Network, parse_layers
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task


@dataclass(frozen=True)
class Lesson:
    task: Task
    network: Network
    rule: str

    def with_defaults(self, settings: Settings) -> Settings:
        """Return the settings with this lesson's `rule.*` defaults beneath them."""
        defaults = defaults_for(
            self.task.kind, self.rule, settings.board.machine, self.network.connect
        )
        return replace(settings, defaults=defaults.entries)


def plan_lesson(
    task: Task,
    board: Board,
    rule: str | None = None,
    layers: str | Sequence[int] | None = None,
    connect: str | None = None,
    room: int | None = None,
) -> Lesson:
    """Fill in what the user left open. A table's default network shrinks to `room` neurons."""
    rule = rules.chosen(rule, task.kind, board.machine)
    defaults = defaults_for(task.kind, rule, board.machine, connect)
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
    lesson = Lesson(task, Network(sizes, connect, rules.FAMILIES[rule] == "annealed"), rule)
    refuse_misfit(lesson, board)
    return lesson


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
    if rule == "backprop" and network.has_feedback:
        raise SpecError(
            f"backprop cannot follow the feedback in {network.connect} connections; "
            "use --rule recurrent-backprop"
        )
