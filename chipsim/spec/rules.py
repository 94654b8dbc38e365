"""The learning rules by name, with the family that each belongs to."""

from chipsim.errors import unknown

FAMILIES = {
    "mean-field": "annealed",
    "boltzmann": "annealed",
    "noise-gain": "annealed",
}
HOME_BOARDS = {"annealed": "learning-chip"}


def of_family(*families: str) -> tuple[str, ...]:
    return tuple(rule for rule, family in FAMILIES.items() if family in families)


def checked(rule: str) -> str:
    if rule not in FAMILIES:
        raise unknown("rule", rule, FAMILIES)
    return rule
