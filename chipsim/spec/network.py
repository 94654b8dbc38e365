"""Networks: how many neurons, and which are linked. The order is inputs, hidden, outputs, bias."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from chipsim.errors import SpecError, unknown

MAX_NEURONS = 4096
SEQUENTIAL = ("elman", "continuous")  # these remember from one step of a sequence to the next
LISTED = "listed"
CONNECTIONS = ("layered", "direct", "full", "recurrent", *SEQUENTIAL)


def parse_layers(layers: str | Sequence[int]) -> tuple[int, ...]:
    """Return the sizes in `21-10-5` or in a sequence of numbers."""
    text = (
        "-".join(map(str, layers))
        if isinstance(layers, Sequence | np.ndarray) and not isinstance(layers, str)
        else str(layers)
    )
    if not re.fullmatch(r"\s*\d{1,18}(\s*[-,]\s*\d{1,18})+\s*", text, re.ASCII):
        raise SpecError(f"layers is {layers!r}; write two or more sizes, like 21-10-5")
    sizes = tuple(map(int, re.split("[-,]", text)))
    if 0 in sizes:
        raise SpecError(f"layers is {text}, but each layer needs at least 1 neuron")
    if sum(sizes) >= MAX_NEURONS:
        raise SpecError(
            f"layers {text} needs {sum(sizes) + 1:,} neurons with the bias, but the limit is "
            f"{MAX_NEURONS:,}; use smaller layers"
        )
    return sizes


@dataclass(frozen=True)
class Network:
    layers: tuple[int, ...]
    connect: str
    two_way: bool  # a link carries both directions with one weight, as annealed rules need
    listed: bytes = field(default=b"", repr=False)  # `listed` links: int32 pairs of target, source

    def __post_init__(self) -> None:
        if self.connect not in CONNECTIONS and self.connect != LISTED:
            raise unknown("connection", self.connect, CONNECTIONS)

    @classmethod
    def of_links(cls, layers: tuple[int, ...], links: npt.ArrayLike, two_way: bool) -> "Network":
        """Return the network with just these links, each a target and a source."""
        return cls(layers, LISTED, two_way, np.asarray(links, np.int32).tobytes())

    def __str__(self) -> str:
        return "-".join(map(str, self.layers))

    @property
    def size(self) -> int:
        return sum(self.layers) + 1

    @property
    def bias(self) -> int:
        return self.size - 1

    @property
    def inputs(self) -> range:
        return range(self.layers[0])

    @property
    def outputs(self) -> range:
        return range(self.bias - self.layers[-1], self.bias)

    @property
    def is_deep(self) -> bool:
        return len(self.layers) > 3

    @property
    def depth(self) -> int:
        """Layers of neurons between an input and an output."""
        return len(self.layers) - 1

    @property
    def has_feedback(self) -> bool:
        """Whether a neuron's output can come back to it at once, and not only by an Elman copy."""
        if self.connect == LISTED and np.triu(self.links[:-1, :-1]).any():
            return True
        return self.two_way or self.connect in ("full", "recurrent", "continuous")

    def feeds(
        self, targets: npt.NDArray[np.intp], sources: npt.NDArray[np.intp]
    ) -> npt.NDArray[np.intp]:
        """Return what some links read: a neuron, or `size` + a neuron for its Elman copy."""
        is_copy = (self.connect == "elman") & (self._layer_of[targets] == self._layer_of[sources])
        return np.where(is_copy, sources + self.size, sources)

    @functools.cached_property
    def _layer_of(self) -> npt.NDArray[np.int16]:
        layers = np.array([*range(len(self.layers)), -1], np.int16)
        return np.repeat(layers, [*self.layers, 1])

    @functools.cached_property
    def links(self) -> npt.NDArray[np.bool_]:
        """`links[i, j]` says whether neuron j feeds neuron i."""
        links = np.zeros((self.size, self.size), np.bool_)
        if self.connect == LISTED:
            links[*np.frombuffer(self.listed, np.int32).reshape(-1, 2).T] = True
            return links | links.T if self.two_way else links
        layer = self._layer_of[:-1]
        target, source = layer[:, None], layer[None, :]
        links[:-1, -1] = layer > 0
        links[:-1, :-1] = target == source + 1
        if self.connect in ("direct", "recurrent"):
            links[:-1, :-1] |= (target == layer[-1]) & (source == 0)
        if self.connect == "recurrent":
            links[:-1, :-1] |= (target > 0) & (source > 0)
        elif self.connect == "elman":
            links[:-1, :-1] |= (target == source) & (target > 0) & (target < layer[-1])
        elif self.connect in ("full", "continuous"):
            links[0 if self.two_way else self.layers[0] :] = True
            links[-1] = False
        if self.connect not in SEQUENTIAL:
            np.fill_diagonal(links, False)
        return links | links.T if self.two_way else links
