"""Judging answers, and adding the verdicts up."""

from chipsim.kernels.compiler import Array, inner, kernel

PATTERNS, CORRECT, WRONG_BITS, SQUARE_ERROR = range(4)  # the columns of a tally
WORST_ERROR, LAST_CORRECT = 4, 5  # the total has these too


@inner
def _wrong_bits(outputs: Array, targets: Array, threshold: float) -> int:
    wrong = 0
    for k in range(outputs.size):
        wrong += (outputs[k] > threshold) != (targets[k] > 0)
    return wrong


@kernel
def is_correct(outputs: Array, targets: Array, threshold: float, by_largest: bool) -> bool:
    """Every sign is right or, for classes, the right output is above all others: a tie is wrong."""
    if not by_largest:
        return _wrong_bits(outputs, targets, threshold) == 0
    right = 0
    for k in range(targets.size):
        if targets[k] > targets[right]:
            right = k
    rivals = 0
    for k in range(outputs.size):
        rivals += outputs[k] >= outputs[right]
    return rivals == 1


@kernel
def add_up(
    outputs: Array,
    targets: Array,
    by_largest: bool,
    total: Array,
    bins: Array,
    width: int,
    seen: int,
) -> int:
    """Add answers to `total`, and to `bins` of `width` patterns. Return the bins' new width.

    One answer at a time, so that the sums do not depend on how the answers were batched.
    """
    for k in range(outputs.shape[0]):
        if seen + k == width * bins.shape[0]:
            width *= 2
            for index in range(bins.shape[0]):
                for column in range(bins.shape[1]):
                    value, bins[index, column] = bins[index, column], 0.0
                    bins[index // 2, column] += value
        square_error = 0.0
        for output in range(outputs.shape[1]):
            error = abs(outputs[k, output] - targets[k, output])
            square_error += error * error
            total[WORST_ERROR] = max(total[WORST_ERROR], error)
        total[LAST_CORRECT] = correct = is_correct(outputs[k], targets[k], 0.0, by_largest)
        wrong_bits = _wrong_bits(outputs[k], targets[k], 0.0)
        for tally in (total, bins[(seen + k) // width]):
            tally[PATTERNS] += 1
            tally[CORRECT] += correct
            tally[WRONG_BITS] += wrong_bits
            tally[SQUARE_ERROR] += square_error / outputs.shape[1]
    return width
