"""Networks: how many neurons, and which are linked. The order is inputs, hidden, outputs, bias."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
import numpy.typing as npt

from chipsim import units
from chipsim.errors import SpecError, unknown
from chipsim.spec import links as written_links

MAX_NEURONS = 4096
SEQUENTIAL = ("elman", "continuous")  # these remember from one step of a sequence to the next
LISTED = "listed"
CONNECTIONS = ("layered", "direct", "full", "recurrent", *SEQUENTIAL)

Connect: TypeAlias = str | Sequence[str] | None  # one of CONNECTIONS, or links


def is_listed(connect: Connect) -> bool:
    return isinstance(connect, list | tuple) or "->" in str(connect)


def parse_layers(layers: str | Sequence[int]) -> tuple[int, ...]:
    """Return the sizes in `21-10-5` or in a sequence of numbers."""
    if isinstance(layers, list | tuple) and len(layers) >= MAX_NEURONS:
        raise SpecError(f"layers has {len(layers):,} sizes; give fewer than {MAX_NEURONS:,}")
    text = "-".join(map(str, layers)) if isinstance(layers, list | tuple) else str(layers)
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


def _longest_chain(links: npt.NDArray[np.bool_]) -> int:
    """Return how many neurons the longest chain of links has, or 0 if there is a loop."""
    awaited, length = links.sum(axis=1), 0
    while (ready := awaited == 0).any():
        awaited -= links[:, ready].sum(axis=1) + ready
        length += 1
    return length if (awaited < 0).all() else 0


@dataclass(frozen=True)
class Network:
    layers: tuple[int, ...]
    connect: str
    two_way: bool  # both directions share one weight, as annealed rules need; a list may cut one
    listed: bytes = field(default=b"", repr=False)  # the bits of `links`, if they are listed

    def __post_init__(self) -> None:
        if self.connect not in CONNECTIONS and not self.listed:
            raise unknown("connection", self.connect, CONNECTIONS)

    @classmethod
    def of_links(cls, layers: tuple[int, ...], links: npt.ArrayLike, two_way: bool) -> "Network":
        """Return the network with just the links that are true in `links[target, source]`."""
        return cls(layers, LISTED, two_way, np.packbits(np.asarray(links, np.bool_)).tobytes())

    @classmethod
    def of(cls, layers: tuple[int, ...], connect: str | Sequence[str], two_way: bool) -> "Network":
        """Return the network with a kind of connections, or with the links that a user lists."""
        if not is_listed(connect):
            return cls(layers, str(connect), two_way)
        links = written_links.parse(connect, sum(layers) + 1)
        network = cls.of_links(layers, links, two_way)
        clamped = [*network.inputs, network.bias]
        for row, source in np.argwhere((links & ~(links.T & two_way))[clamped])[:1]:
            raise SpecError(
                f"the link {source} -> {clamped[row]} feeds an input or the bias, which is "
                f"clamped; write only {clamped[row]} -> {source}"
            )
        for output in network.outputs:
            if not links[output].any():
                raise SpecError(f"no link feeds the output {output}; add one, like 0 -> {output}")
        return network

    @property
    def written(self) -> str | list[str]:
        """The connections, as `of` takes them."""
        return written_links.show(self.links) if self.listed else self.connect

    def weights_of(self, by_link: Mapping[str, object]) -> npt.NDArray[np.float64]:
        """Return the matrix for weights like {"0 -> 2": 3}. Later links stand over earlier ones."""
        weights = np.full(self.links.shape, np.nan)
        for link, weight in by_link.items():
            number = units.exact(weight, "", f"the weight of {link!r}")
            written_links.mark(weights, link, float(number))
        if self.two_way:  # a synapse has one weight, whichever way it was named
            weights = np.where(np.isnan(weights) & self.links, weights.T, weights)
        return np.asarray(np.where(np.isnan(weights), 0, weights))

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
        """Whether hidden neurons must agree with each other, and so anneal under the teacher."""
        hidden = slice(self.layers[0], self.outputs.start)
        return bool(self.links[hidden, hidden].any()) if self.listed else len(self.layers) > 3

    @functools.cached_property
    def depth(self) -> int:
        """Neurons that a signal passes on its longest way, going round no loop."""
        if not self.listed:
            return len(self.layers) - 1
        free = self.links[self.layers[0] : self.bias, self.layers[0] : self.bias]
        return _longest_chain(free) or _longest_chain(np.tril(free))

    @property
    def behaves_as(self) -> str:
        """The kind of connections whose settings and defaults apply."""
        return "recurrent" if self.listed and self.has_feedback else self.connect

    @property
    def has_feedback(self) -> bool:
        """Whether a neuron's output can come back to it at once, and not only by an Elman copy."""
        if self.listed and np.triu(self.links[:-1, :-1]).any():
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
        if self.listed:
            bits = np.unpackbits(np.frombuffer(self.listed, np.uint8), count=self.size**2)
            return bits.view(np.bool_).reshape(self.size, self.size)
        links = np.zeros((self.size, self.size), np.bool_)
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
