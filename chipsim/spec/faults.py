"""Faults, as `--fault` takes them."""

from collections.abc import Iterable
from typing import NamedTuple

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.spec.catalogue import BOARDS, CHIP
from chipsim.spec.chips import chip_name, parse_chip
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings

DEAD_CHIP, STUCK_NEURON, STUCK_SYNAPSE = "dead-chip", "stuck-neuron", "stuck-synapse"
OPEN_NODE, STUCK_LINE, LEAKY_CAPACITOR = "open-node", "stuck-line", "leaky-capacitor"

_KINDS = {  # an example of each, and the machines that can have it
    DEAD_CHIP: ("1", (CHIP,)),
    STUCK_NEURON: ("3=+1", (CHIP, BOARDS)),
    STUCK_SYNAPSE: ("2,0=5", (CHIP, BOARDS)),
    OPEN_NODE: ("3", (CHIP, BOARDS)),
    STUCK_LINE: ("vme.d3=0", (CHIP,)),
    LEAKY_CAPACITOR: ("2,0=1uA", (BOARDS,)),
}
DATA_LINES = {
    "vme": [f"vme.d{n}" for n in range(16)],
    "gpib": [f"gpib.dio{n}" for n in range(1, 9)],
}
HANDSHAKE_LINES = {"vme": ["vme.dtack"], "gpib": ["gpib.dav", "gpib.nrfd", "gpib.ndac"]}


class Fault(NamedTuple):
    kind: str
    parts: tuple[int, ...] = ()  # global neuron numbers, or a chip's row and column
    value: float = 0
    line: str = ""
    at_ns: int | None = 0  # None for when training has ended

    def __str__(self) -> str:
        pair = ",".join(map(str, self.parts))
        if self.kind == DEAD_CHIP:
            text = chip_name(*self.parts).removeprefix("chip")
        else:
            text = {
                STUCK_NEURON: f"{pair}={self.value:+g}",
                STUCK_SYNAPSE: f"{pair}={self.value:.12g}",
                OPEN_NODE: pair,
                STUCK_LINE: f"{self.line}={self.value:g}",
                LEAKY_CAPACITOR: f"{pair}={units.show(self.value, 'A', 12)}",
            }[self.kind]
        when = (
            "@idle"
            if self.at_ns is None
            else f"@{units.show_ns(self.at_ns, 19)}" * (self.at_ns > 0)
        )
        return f"{self.kind}:{text}{when}"


def parse_faults(written: str | Iterable[str], settings: Settings) -> tuple[Fault, ...]:
    return tuple(
        _parse(str(text), settings) for text in ([written] if isinstance(written, str) else written)
    )


def _parse(written: str, settings: Settings) -> Fault:
    text, is_timed, when = written.partition("@")
    kind, _, rest = (part.strip() for part in text.partition(":"))
    kind = kind.lower()
    if kind not in _KINDS:
        raise unknown("fault", kind, _KINDS)
    example, machines = _KINDS[kind]
    if settings.board.machine not in machines:
        possible = [
            name for name, (_, others) in _KINDS.items() if settings.board.machine in others
        ]
        raise SpecError(
            f"{kind} has no meaning on {settings.board.name}; "
            + (f"its faults are {', '.join(possible)}" if possible else "use a hardware board")
        )
    subject, has_value, value = (part.strip() for part in rest.partition("="))
    if (
        not subject
        or bool(has_value) != ("=" in example)
        or subject.count(",") != example.count(",")
    ):
        raise SpecError(f"the fault {written!r} is malformed; write it like {kind}:{example}")
    fault = Fault(kind, at_ns=settings.moment(when, text) if is_timed else 0)
    if kind == DEAD_CHIP:
        return fault._replace(parts=parse_chip(subject))
    if kind == STUCK_LINE:
        return fault._replace(
            line=_line(subject.lower(), settings),
            value=whole_number(value, f"the level of {subject}", high=1),
        )
    parts = tuple(whole_number(part, f"a neuron in {text}") for part in subject.split(","))
    return fault._replace(parts=parts, value=_value(kind, value, settings) if has_value else 0)


def _line(line: str, settings: Settings) -> str:
    bus = str(settings.value("bus.kind"))
    data, handshake = DATA_LINES[bus], HANDSHAKE_LINES[bus]
    if line not in data + handshake:
        raise SpecError(
            f"{line} cannot stick with bus.kind={bus}; choose from {data[0]} to {data[-1]}, "
            f"or {', '.join(handshake)}"
        )
    return line


def _value(kind: str, written: str, settings: Settings) -> float:
    name = f"the value of {kind}"
    if kind == STUCK_SYNAPSE and settings.board.machine == CHIP:
        return whole_number(written, name, -settings.max_weight, settings.max_weight)
    if kind == LEAKY_CAPACITOR:
        unit, low, high = "A", 0.0, 1.0
    elif kind == STUCK_SYNAPSE:
        unit = "V" * written.lower().endswith("v")
        low, high = -settings.real("signal.range"), settings.real("signal.range")
    else:
        unit, low, high = "", -1.0, 1.0
    value = float(units.exact(written, unit, name))
    if not low <= value <= high:
        raise SpecError(f"{name} is {written}, but must be from {low:g}{unit} to {high:g}{unit}")
    return value
