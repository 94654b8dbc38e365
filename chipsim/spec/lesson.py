"""A lesson: what is to be learned, by which network, under which rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from chipsim.errors import SpecError
from chipsim.spec import rules
from chipsim.spec.board import Board
from chipsim.spec.defaults import defaults_for
from chipsim.spec.network import Network, parse_layers
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task


@dataclass(frozen=True)
class Lesson:
    task: Task
    network: Network
    rule: str

    def with_defaults(self, settings: Settings) -> Settings:
        """Return the settings with this lesson's `rule.*` defaults beneath them."""
        defaults = defaults_for(self.task.kind, self.rule, settings.board.machine)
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
    rule = rules.checked(rule or "mean-field")
    defaults = defaults_for(task.kind, rule, board.machine)
    inputs = task.inputs.shape[1]
    if layers is None:
        outputs = task.targets.shape[1]
        hidden = defaults.hidden or defaults.hidden_per_input * inputs
        if room and task.kind == "table":
            hidden = max(1, min(hidden, room - inputs - outputs - 1))
        sizes = parse_layers((inputs, hidden, outputs))
        connect = connect or defaults.connect
    else:
        sizes = parse_layers(layers)
        task = task.with_outputs(sizes[-1])
    network = Network(sizes, connect or "layered", two_way=rules.FAMILIES[rule] == "annealed")
    outputs = task.targets.shape[1]
    if (sizes[0], sizes[-1]) != (inputs, outputs):
        fitting = "-".join(map(str, (inputs, *sizes[1:-1], outputs)))
        raise SpecError(
            f"layers is {network}, but {task.name} has {inputs} inputs and {outputs} outputs; "
            f"use {fitting}"
        )
    return Lesson(task, network, rule)
