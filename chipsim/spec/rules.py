"""The learning rules by name, with the family that each belongs to."""

from chipsim.errors import unknown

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


def of_family(*families: str) -> tuple[str, ...]:
    return tuple(rule for rule, family in FAMILIES.items() if family in families)


def chosen(rule: str | None, task_kind: str, machine: str | None) -> str:
    """Return the rule that was named, or the default for the task and the machine."""
    if rule is None:
        perturbs = task_kind == "delayed-xor" or machine == "xor-boards"
        return "weight-perturbation" if perturbs else "mean-field"
    if rule not in FAMILIES:
        raise unknown("rule", rule, FAMILIES)
    return rule
