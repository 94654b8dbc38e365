"""Which chips a system has, and where a network's neurons sit on them."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from chipsim.errors import SpecError
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings

TILE_NEURONS = 32


def chip_name(row: int, column: int) -> str:
    return f"chip{row}" if row == column else f"chip{row}_{column}"


def refuse_unless_fits(network: Network, neurons: int, holder: str, fix: str) -> None:
    if network.size > neurons:
        raise SpecError(
            f"layers {network} needs {network.size} neurons with the bias, but {holder} has "
            f"{neurons}; {fix}"
        )


@dataclass(frozen=True)
class Layout:
    """A learning chip is a tile (n, n); the synapses between two of them are (higher, lower).

    An imaginary chip of more than 32 neurons is addressed in the same way, a tile at a time.
    """

    neurons: int
    chips: tuple[tuple[int, int], ...]

    @property
    def tiles(self) -> int:
        return -(-self.neurons // TILE_NEURONS)

    def place(self, network: Network) -> npt.NDArray[np.int64]:
        """Return the global number of each of the network's neurons."""
        refuse_unless_fits(network, self.neurons, "the chip", "use smaller layers")
        return np.arange(network.size)


def layout_for(settings: Settings, network: Network | None) -> Layout:
    neurons = settings.whole("chip.neurons")
    tiles = -(-neurons // TILE_NEURONS)
    return Layout(neurons, tuple((a, b) for a in range(tiles) for b in range(a + 1)))
