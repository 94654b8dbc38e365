"""How signals are grouped, ordered and drawn, in a viewer and in a plot alike."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from chipsim.trace.signals import Signal


class Group(NamedTuple):
    title: str
    pattern: str
    is_detail: bool = False  # folded away, or left out, until asked for
    is_hexadecimal: bool = False
    shares_scale: bool = False


# In the order shown. A signal belongs to the first group that matches it.
GROUPS = (
    Group("Controller", r"controller\..*"),
    Group("Anneal", r"(chip\d+|neurons)\.(gain|noise|volatility|\w+_latch)"),
    Group("Neurons", r".*\.(neuron|out)\d+", shares_scale=True),
    Group("Summing nodes", r".*\.node\d+", shares_scale=True),
    Group("Converters", r"(refresh|dac|adc)\..*"),
    Group("Capacitors", r"synapses\..*"),
    Group("Weights", r".*\.w\d+_\d+", is_detail=True),
    Group("Ports", r".*\.port\d+", is_detail=True),
    Group("Clamps", r".*\.clamp\d+", is_detail=True),
    Group("Bus", r"(gpib|vme)\.(?!d\d|dio\d).*", is_hexadecimal=True),
    Group("Data lines", r"(gpib|vme)\..*", is_detail=True),
    Group("Other", r".*"),
)
_UNITS = {"V": r"synapses\..*|.*\.(neuron|out|port)\d+", "A": r"chip\d+\.(noise|node\d+)"}
_ANY_GROUP = re.compile("|".join(f"(?P<g{n}>{group.pattern})" for n, group in enumerate(GROUPS)))


def grouped(signals: Iterable[Signal]) -> dict[Group, list[Signal]]:
    """Return the groups that have any of the signals. None is a detail if all would be."""
    members: dict[Group, list[Signal]] = {group: [] for group in GROUPS}
    for signal in signals:
        match = _ANY_GROUP.fullmatch(signal.name)
        assert match and match.lastgroup
        members[GROUPS[int(match.lastgroup[1:])]].append(signal)
    found = {group: signals for group, signals in members.items() if signals}
    if all(group.is_detail or group == GROUPS[0] for group in found):
        return {group._replace(is_detail=False): signals for group, signals in found.items()}
    return found


def unit_of(signal: Signal) -> str:
    return next((unit for unit, names in _UNITS.items() if re.fullmatch(names, signal.name)), "")
