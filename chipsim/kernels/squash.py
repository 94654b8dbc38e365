"""The neuron's transfer curve, for lanes and for single numbers."""

from chipsim.kernels.compiler import inner
from chipsim.kernels.lanes import Lanes, limit


@inner
def squash(x: Lanes) -> Lanes:
    """Return tanh to within 0.0014: its [5/4] Pade form, which passes 1 at 3.65."""
    x = limit(x, 3.7)
    square = x * x
    return limit(x * (945 + square * (105 + square)) / (945 + square * (420 + square * 15)), 1)
