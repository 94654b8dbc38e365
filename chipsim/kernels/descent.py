"""The controller's arithmetic for each pattern, which numpy is too slow at for small networks."""

from chipsim.kernels import keyed
from chipsim.kernels.compiler import Array, kernel


@kernel
def step(
    weights: Array, velocity: Array, summed: Array, rate: float, momentum: float, limit: float
) -> None:
    """Move the weights down the summed gradient, and clear it."""
    for k in range(weights.size):
        velocity[k] = momentum * velocity[k] - rate * summed[k]
        weights[k] += velocity[k]
        if abs(weights[k]) > limit:
            weights[k] = limit if weights[k] > 0 else -limit
        summed[k] = 0.0


@kernel
def mean_square_errors(outputs: Array, targets: Array, errors: Array) -> None:
    for trial in range(errors.size):
        total = 0.0
        for k in range(targets.size):
            total += (outputs[trial, k] - targets[k]) ** 2
        errors[trial] = total / targets.size


@kernel
def draw_signs(stream: int, pattern: int, signs: Array) -> None:
    pattern_stream = keyed.bits(stream, pattern)
    for k in range(signs.size):
        signs[k] = 1.0 if keyed.bits(pattern_stream, k) < 0 else -1.0
