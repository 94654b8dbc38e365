"""Where a network sits on its chips, in words."""

import itertools
import textwrap
from collections.abc import Sequence

from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.network import Network


def of_chips(names: Sequence[str]) -> str:
    synapse_chips = sum("_" in name for name in names)
    counts = {"learning": len(names) - synapse_chips, "synapse": synapse_chips}
    return ", ".join(f"{count} {kind} chip{'s' * (count != 1)}" for kind, count in counts.items())


def of_network(network: Network, placement: Sequence[int], chips: Sequence[str]) -> list[str]:
    count = len(network.layers) - 2
    hidden = [f"hidden {n + 1}" if count > 1 else "hidden" for n in range(count)]
    sizes = zip(["input", *hidden, "output", "bias"], [*network.layers, 1], strict=True)
    roles = [role for role, size in sizes for _ in range(size)]
    lines = [f"layers {network}, {network.connect}, on {of_chips(chips)}"]
    seats = sorted(zip(placement, roles, strict=True))
    for chip, on_chip in itertools.groupby(seats, key=lambda seat: seat[0] // TILE_NEURONS):
        runs = [
            (role, [n for n, _ in run])
            for role, run in itertools.groupby(on_chip, key=lambda seat: seat[1])
        ]
        spans = [f"{run[0]}{f'-{run[-1]}' * (len(run) > 1)} ({role})" for role, run in runs]
        lines.append(f"  chip{chip}: neurons {', '.join(spans)}")
    listed = ", ".join(name for name in chips if "_" in name) or "none"
    return lines + textwrap.wrap(f"  synapse chips: {listed}", 100, subsequent_indent="    ")
