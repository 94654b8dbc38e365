"""What the netlists of both machines share: a bench, and SPICE's way of writing things."""

import json
import textwrap
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from chipsim import units
from chipsim.bus.clock import Process
from chipsim.sim.machine import Machine

EDGE_NS = 1  # SPICE has no sudden steps
# Only its product with a capacitance or a current matters, and both are scaled to suit.
NODE_OHM = 10e3


class Bench(NamedTuple):
    """A circuit with its stimulus, and what it takes to give the emulator the same."""

    netlist: str
    machine: Machine  # a copy, as it is when the transient starts
    stimulus: Callable[[Machine], Process[Any]]
    span_ns: int
    presented_ns: int  # the row has had its time to settle
    neurons: dict[str, str]  # the netlist's node for each of the trace's signals
    capacitors: dict[str, str]
    acquisitions_ns: list[int]


def quoted(text: object) -> str:
    """Return a user's text for a comment: on one line, in ASCII, and not ending in a backslash."""
    return json.dumps(str(text))


def number(value: float) -> str:
    return f"{value + 0.0:.7g}"


def seconds(time_ns: float) -> str:
    return f"{time_ns:.15g}n"


def _continued(line: str) -> str:
    return textwrap.fill(line, 100, subsequent_indent="+ ", break_on_hyphens=False)


def parameters(**values: float) -> str:
    return _continued(".param " + " ".join(f"{name}={number(v)}" for name, v in values.items()))


def source(node: str, corners: Iterable[tuple[float, float]]) -> str:
    """Return a voltage source that joins (nanoseconds, volts) corners with straight lines."""
    points = " ".join(f"{seconds(t)} {number(v)}" for t, v in dict(corners).items())
    return _continued(f"V{node} {node} 0 PWL({points})")


def steps(first: float, changes: Iterable[tuple[float, float]]) -> list[tuple[float, float]]:
    """Return the corners of a level that changes at these nanoseconds."""
    corners = [(0.0, first)]
    for time_ns, level in changes:
        corners += [(time_ns, corners[-1][1]), (time_ns + EDGE_NS, level)]
    return corners


def pulses(spans_ns: Iterable[tuple[int, int]]) -> list[tuple[float, float]]:
    return steps(0, (edge for on, off in spans_ns for edge in ((on, 1), (off, 0))))


def transient(span_ns: int, longest_step_ns: float, printed: Iterable[str]) -> list[str]:
    step = seconds(longest_step_ns)
    return [
        "",
        f"* The transient: {units.show_ns(span_ns)}",
        ".options method=gear trtol=1 noinit",
        f".tran {seconds(10 * EDGE_NS)} {seconds(span_ns)} 0 {step} uic",
        _continued(".print tran " + " ".join(f"v({node})" for node in printed)),
        ".end",
        "",
    ]
