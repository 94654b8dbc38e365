"""What the bring-up tests of all machines share. They know a machine by its bus and datasheet."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from statistics import NormalDist

from chipsim.bus.clock import Process
from chipsim.spec.faults import Fault

SIGMAS = 6  # no healthy part or reading is taken to stray further
_UNLUCKY = 1e-4  # the chance that healthy synapses are weaker than `least_drive` says
_MOST_NAMED = 8


def least_drive(synapses: int, gain_sigma: float) -> float:
    """Return the least that healthy synapses give together, where a nominal one gives 1."""
    if synapses < 1:
        return 0
    normal = NormalDist()
    together = synapses + gain_sigma * math.sqrt(synapses) * normal.inv_cdf(_UNLUCKY)
    strongest = 1 + gain_sigma * normal.inv_cdf(_UNLUCKY ** (1 / synapses))
    return max(together, min(strongest, synapses), 0)


def least_swing(drive: float, offset: float) -> float:
    """Return how far a state moves as its drive is reversed. Both are times the gain."""
    return math.tanh(offset + drive) - math.tanh(offset - drive)


def untested_nodes(neurons: list[int]) -> list[str]:
    named = ", ".join(map(str, neurons[:_MOST_NAMED]))
    more = f" and {len(neurons) - _MOST_NAMED:,} more" if len(neurons) > _MOST_NAMED else ""
    text = f"not tested for an open node, for want of synapses that can move it: neuron {named}"
    return [text + more] if neurons else []


def _parts(faults: Iterable[Fault]) -> set[Fault]:
    return {fault._replace(value=0) for fault in faults}


class SelfTest(ABC):
    """A survey finds the faults that would mislead the examination, which works round them."""

    def __init__(self) -> None:
        self.warnings: list[str] = []  # of what could not be tested

    def run(self) -> Process[list[Fault]]:
        """Examine again if something broke meanwhile, so that nothing else gets the blame."""
        known = yield from self._survey()
        while True:
            self.warnings = []
            found = yield from self._examine(known)
            earlier, known = known, (yield from self._survey())
            if _parts(known) == _parts(earlier):
                yield from self._restore()
                return known + found

    @abstractmethod
    def _survey(self) -> Process[list[Fault]]: ...

    @abstractmethod
    def _examine(self, known: list[Fault]) -> Process[list[Fault]]: ...

    @abstractmethod
    def _restore(self) -> Process[None]:
        """Put the weights back, and leave the clamps and the gain as at power-on."""
