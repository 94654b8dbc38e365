"""Every rule on every board that runs it, through `chipsim.train`."""

import chipsim
from benchmarks.timing import clock, inputs
from chipsim.spec.rules import FAMILIES

_TRAINING_SECONDS = 1.0


def _measured(board, rule, layers, rows):
    """Return patterns a second, that over the hardware's pace, and the time of all the rest."""
    task = inputs.clusters(layers, rows)

    def train(patterns):
        return chipsim.train(task, board=board, rule=rule, layers=layers, patterns=patterns)

    train(1)
    rest, patterns = min((train(0) for _ in range(2)), key=lambda result: result.wall_seconds), 2
    while (seconds := (run := train(patterns)).wall_seconds - rest.wall_seconds) < max(
        _TRAINING_SECONDS, rest.wall_seconds
    ):
        patterns *= 2 if seconds > _TRAINING_SECONDS / 4 else 8
    ratio = "-"
    if run.hardware_seconds:
        ratio = clock.figure((run.hardware_seconds - rest.hardware_seconds) / seconds)
    return clock.figure(patterns / seconds), ratio, clock.duration(rest.wall_seconds)


def table():
    headings = "patterns/s", "x hardware", "set-up and scoring"
    yield ["Board", "Rule", *(f"{size}: {h}" for size in ("Small", "Large") for h in headings)]
    for board in ("learning-chip", "cascade", "xor-boards", "software"):
        large = inputs.FULL_CHIP if board == "learning-chip" else inputs.LARGE
        for rule, family in FAMILIES.items():
            if family != "analytic" or board == "software":
                cells = (c for size in (inputs.SMALL, large) for c in _measured(board, rule, *size))
                yield [f"`{board}`", f"`{rule}`", *cells]
