"""A lesson on a machine that may already have one: going on, starting over, or rewiring."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np

from chipsim.errors import SpecError
from chipsim.sim.assembly import suits
from chipsim.sim.machine import Machine
from chipsim.spec.lesson import Lesson, plan_lesson
from chipsim.spec.network import Connect
from chipsim.spec.rules import Choice
from chipsim.spec.task import Task

Layers: TypeAlias = str | Sequence[int] | None


class Wishes(NamedTuple):
    """What the user said of a lesson. None leaves it as it is, or to the defaults."""

    rule: Choice
    layers: Layers
    connect: Connect


def _same_data(one: Task, other: Task) -> bool:
    return np.array_equal(one.inputs, other.inputs) and np.array_equal(one.targets, other.targets)


def plan(machine: Machine, task: Task, wishes: Wishes, built_for: Wishes) -> Lesson:
    """Return the lesson, which is the machine's present one if nothing about it has changed."""
    rule, layers, connect = wishes
    present = machine.controller.lesson if machine.controller else None
    if present and not _same_data(present.task, task.with_outputs(present.network.layers[-1])):
        present = None
    if present:
        rule = rule or present.own_rule or present.rule
        built_for = Wishes(rule, present.network.layers, present.network.written)
    if layers is None:
        layers, connect = built_for.layers, connect or built_for.connect
    lesson = plan_lesson(task, machine.settings.board, rule, layers, connect, machine.settings.room)
    return present if present and replace(lesson, task=present.task) == present else lesson


def goes_on(machine: Machine, lesson: Lesson) -> bool:
    controller = machine.controller
    if controller is None or not controller.is_set_up:
        return False
    return controller.lesson is lesson and not machine.driver.has_weights


def begin(machine: Machine, lesson: Lesson) -> Machine:
    """Return the machine with the lesson attached: a new one, if it had to be rewired."""
    controller = machine.controller
    keeps_weights = bool(
        controller and controller.is_set_up and controller.lesson.network == lesson.network
    )
    if suits(machine.driver, lesson.network):
        if controller:
            Machine(machine.description).attach(lesson)  # a refusal here loses nothing
        machine.interrupt()
        machine.attach(lesson)
        machine.driver.has_weights |= keeps_weights
        return machine
    settings = lesson.with_defaults(machine.settings)
    description = replace(machine.description, settings=settings, network=lesson.network)
    rewired = Machine.powered_on(description, machine.now_ns)
    rewired.attach(lesson)
    if machine.driver.has_weights or (machine.bus and machine.bus.recorder):
        raise SpecError(
            f"{lesson.network}, {lesson.network.connect}, under {lesson.rule} needs the machine "
            "rewired, which would lose its written weights or its open trace; "
            "call rig.load(task, ...) before those"
        )
    return rewired
