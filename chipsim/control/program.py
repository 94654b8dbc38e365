"""The eight steps of a presentation, written once for every machine that anneals."""

from typing import NamedTuple

from chipsim.kernels.instructions import (
    ADJUST,
    CAPTURE,
    CLAMP,
    INPUTS,
    LATCH,
    OUTPUTS,
    RAMP,
    RELEASE,
    STUDENT,
    TEACHER,
)

SETTLE = "settle"  # in place of an anneal: a wait at one gain


class Step(NamedTuple):
    number: int  # the paper's
    operation: int
    operand: int = 0
    anneal: str | None = None  # the kind of anneal that follows the operation


Program = tuple[Step, ...]


def presentation(anneal: str, is_deep: bool = False, decay_period: int = 0) -> Program:
    """Return the program that the data generator plays for each pattern."""
    return (
        Step(1, RELEASE, OUTPUTS),
        Step(2, CLAMP, INPUTS),
        Step(3, RAMP, anneal=anneal),
        Step(4, LATCH, STUDENT),
        Step(5, CAPTURE),
        # One hidden layer just follows its clamped neighbours. Two must agree with each other.
        Step(6, CLAMP, OUTPUTS, anneal if is_deep else None),
        Step(7, LATCH, TEACHER),
        Step(8, ADJUST, decay_period),
    )


def recall(anneal: str) -> Program:
    """Return the steps that get an answer without learning."""
    return tuple(step for step in presentation(anneal) if step.number in (1, 2, 3, 5))
