"""Weighted graphs, as Max-Cut takes them."""

from dataclasses import dataclass

import numpy as np
import numpy.typing as npt

from chipsim.errors import SpecError
from chipsim.spec.network import MAX_NEURONS
from chipsim.spec.notation import MAX_MAGNITUDE

MAX_NODES = MAX_NEURONS - 1  # the bias takes one neuron
MAX_WEIGHT = MAX_MAGNITUDE
_ROUNDING = 1e-12  # of the largest weight, by which a computed matrix may lack symmetry


@dataclass(frozen=True, eq=False)
class Graph:
    name: str
    weights: npt.NDArray[np.float64]  # symmetric, with a zero diagonal
    notes: tuple[str, ...] = ()  # what the summary should tell the user


def refuse_size(name: str, nodes: int) -> None:
    if not 1 <= nodes <= MAX_NODES:
        raise SpecError(f"{name} has {nodes:,} nodes; give a graph with 1 to {MAX_NODES:,}")


def graph_of(name: str, matrix: npt.ArrayLike, notes: tuple[str, ...] = ()) -> Graph:
    """Return the graph with this matrix of weights, less its self-loops."""
    try:
        weights = np.asarray(matrix).astype(np.float64, casting="same_kind")
    except (TypeError, ValueError):
        raise SpecError(f"{name} is no matrix of real numbers; give one, or a file") from None
    if weights.ndim != 2 or weights.shape[0] != weights.shape[1]:
        raise SpecError(f"{name} has shape {weights.shape}; give a square matrix of weights")
    refuse_size(name, len(weights))
    for i, j in np.argwhere(~(np.abs(weights) <= MAX_WEIGHT))[:1]:
        raise SpecError(
            f"{name} has {weights[i, j]:g} at [{i}, {j}]; keep weights within +-{MAX_WEIGHT:g}"
        )
    if (weights != weights.T).any():
        rounding = _ROUNDING * np.abs(weights).max()
        for i, j in np.argwhere(np.abs(weights - weights.T) > rounding)[:1]:
            raise SpecError(
                f"{name} has {weights[i, j]:.15g} at [{i}, {j}] but {weights[j, i]:.15g} at "
                f"[{j}, {i}]; make the matrix symmetric"
            )
        weights = (weights + weights.T) / 2
    if loops := np.count_nonzero(weights.diagonal()):
        notes = (*notes, f"self-loops are never cut, and are left out: {loops:,}")
        np.fill_diagonal(weights, 0)
    return Graph(name, weights, notes)
