"""The learning rules by name, with the family that each belongs to."""

import inspect
from typing import Any, TypeAlias

from chipsim.errors import SpecError, unknown

FAMILIES = {
    "mean-field": "annealed",
    "boltzmann": "annealed",
    "noise-gain": "annealed",
    "weight-perturbation": "perturbation",
    "node-perturbation": "perturbation",
    "parallel-perturbation": "perturbation",
    "backprop": "analytic",
    "recurrent-backprop": "analytic",
}
HOME_BOARDS = {"annealed": "learning-chip", "perturbation": "xor-boards", "analytic": "software"}

Choice: TypeAlias = str | type[Any] | None  # a name, or the user's own subclass of Rule


def of_family(*families: str) -> tuple[str, ...]:
    return tuple(rule for rule, family in FAMILIES.items() if family in families)


def own_class(rule: Choice) -> type[Any] | None:
    if not isinstance(rule, type):
        return None
    if not hasattr(rule, "LIKE") or inspect.isabstract(rule):
        raise SpecError(
            f"{rule.__name__} is no finished rule; derive it from chipsim.Descent and define "
            "gradient, or from chipsim.Rule and define present and recall"
        )
    return rule


def chosen(rule: Choice, task_kind: str, machine: str | None) -> str:
    """Return the rule that was named, or the default for the task and the machine."""
    if own := own_class(rule):
        rule = own.LIKE
    if rule is None:
        perturbs = task_kind == "delayed-xor" or machine == "xor-boards"
        return "weight-perturbation" if perturbs else "mean-field"
    if not isinstance(rule, str) or rule not in FAMILIES:
        raise unknown("rule", rule, FAMILIES)
    return rule
