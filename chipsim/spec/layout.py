"""Which chips a system has, and where a network's neurons sit on them."""

import functools
import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import numpy.typing as npt

from chipsim.errors import SpecError
from chipsim.spec.chips import TILE_NEURONS, Chip, all_chips, chip_name
from chipsim.spec.network import Network
from chipsim.spec.settings import Settings

Placement = npt.NDArray[np.int64]
_CHIPS_WITHOUT_A_NETWORK = 2
_MOST_ORDERS_TRIED = 5040  # of the learning chips, on a board with empty tiles


def refuse_unless_fits(network: Network, neurons: int, holder: str, fix: str) -> None:
    if network.size > neurons:
        raise SpecError(
            f"layers {network} needs {network.size} neurons with the bias, but {holder} has "
            f"{neurons}; {fix}"
        )


def _tiles_for(neurons: int) -> int:
    return -(-neurons // TILE_NEURONS)


def chips_needed(network: Network, placement: Placement) -> set[Chip]:
    tiles = placement // TILE_NEURONS
    order = np.argsort(tiles, kind="stable")
    used, starts = np.unique(tiles[order], return_index=True)
    by_row = np.logical_or.reduceat(network.links[order], starts)
    joined = np.logical_or.reduceat(by_row[:, order], starts, axis=1)
    joined = np.tril(joined | joined.T) | np.eye(used.size, dtype=np.bool_)
    return set(map(tuple, used[np.argwhere(joined)].tolist()))


@dataclass(frozen=True)
class Layout:
    """An imaginary chip of more than 32 neurons is addressed as a cascade is, a tile at a time."""

    neurons: int
    chips: tuple[Chip, ...]
    is_cascade: bool
    spread: bool = False

    @property
    def tiles(self) -> int:
        return _tiles_for(self.neurons)

    @functools.cached_property
    def chips_on_nodes(self) -> list[int]:
        """For each learning chip, how many other chips share its summing nodes."""
        ends = Counter(end for a, b in self.chips if a != b for end in (a, b))
        return [ends[tile] for tile in range(self.tiles)]

    def place(self, network: Network) -> Placement:
        """Return the global number of each of the network's neurons, or say what is missing."""
        return _placed(self, network)

    def _candidates(self, network: Network) -> Iterator[Placement]:
        numbers = np.arange(network.size)
        if self.spread:
            yield numbers % self.tiles * TILE_NEURONS + numbers // self.tiles
            return
        yield numbers
        # With each layer on chips of its own, only neighbouring layers need synapse chips.
        for host in reversed(range(1, len(network.layers))):  # the layer that the bias sits with
            sizes = [size + (layer == host) for layer, size in enumerate(network.layers)]
            starts = TILE_NEURONS * np.cumsum([0, *map(_tiles_for, sizes)])
            if starts[-1] <= self.neurons:
                runs = [
                    start + np.arange(size)
                    for start, size in zip(starts, network.layers, strict=False)
                ]
                yield np.concatenate([*runs, [starts[host] + network.layers[host]]])
        # With inputs, outputs and bias together, a hidden layer's chips need not be joined.
        is_hidden = (numbers >= network.layers[0]) & (numbers < network.outputs.start)
        yield np.argsort(np.argsort(is_hidden, kind="stable"))


@functools.lru_cache(maxsize=2)
def _placed(layout: Layout, network: Network) -> Placement:
    if layout.is_cascade:
        chips = _tiles_for(network.size)
        fix = (
            f"it takes {chips} learning chips, not {layout.tiles}: add some, or use smaller layers"
        )
        refuse_unless_fits(network, layout.neurons, "the cascade", fix)
    else:
        refuse_unless_fits(
            network, layout.neurons, "the chip", "use smaller layers, or --board cascade"
        )
    fitted, shortfalls = set(layout.chips), []
    for placement in layout._candidates(network):
        needed = chips_needed(network, placement)
        used = max(needed)[0] + 1
        tries = max(1, min(_MOST_ORDERS_TRIED, 100_000 // len(needed)))
        for order in itertools.islice(itertools.permutations(range(layout.tiles), used), tries):
            missing = {
                (max(order[a], order[b]), min(order[a], order[b])) for a, b in needed
            } - fitted
            if not missing:
                return np.asarray(
                    np.array(order)[placement // TILE_NEURONS] * TILE_NEURONS
                    + placement % TILE_NEURONS
                )
            shortfalls.append(missing)
    fewest = min(shortfalls, key=len)
    names = [chip_name(*chip) for chip in sorted(fewest)]
    listed = ", ".join(names[:8]) + (f" and {len(names) - 8} more" if len(names) > 8 else "")
    raise SpecError(
        f"layers {network}, {network.connect}, does not fit the board, which lacks {listed}; "
        "add that to its chips, or use fewer connections"
    )


def layout_for(settings: Settings, network: Network | None) -> Layout:
    """Return the chips that a board lists, else those that the network needs, else all."""
    board = settings.board
    if not board.is_cascade:
        neurons = settings.whole("chip.neurons")
        layout = Layout(neurons, all_chips(_tiles_for(neurons)), is_cascade=False)
    else:
        count = settings.whole("cascade.chips")
        spread = settings.value("cascade.placement") == "spread"
        if board.chips:
            chips = tuple(row.chip for row in board.chips)
            if count not in (0, chips[-1][0] + 1):
                raise SpecError(
                    f"cascade.chips is {count}, but {board.name} lists {chips[-1][0] + 1}; "
                    "leave it out"
                )
            return Layout(TILE_NEURONS * (chips[-1][0] + 1), chips, True, spread)
        count = count or (_tiles_for(network.size) if network else _CHIPS_WITHOUT_A_NETWORK)
        layout = Layout(TILE_NEURONS * count, all_chips(count), True, spread)
    if network is None:
        return layout
    needed = chips_needed(network, layout.place(network)) | {(n, n) for n in range(layout.tiles)}
    return replace(layout, chips=tuple(sorted(needed)))


def node_slowdown(settings: Settings, other_chips: int) -> float:
    """Return how many times longer a summing node takes to settle, with other chips on it."""
    return 1 + other_chips * settings.real("wiring.node_load") if settings.board.is_cascade else 1
