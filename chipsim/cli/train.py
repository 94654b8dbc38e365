"""`chipsim train`."""

from typing import Annotated, Any

from chipsim.cli import options
from chipsim.cli.options import option


@options.passing_on(*options.TRAINING, *options.SCORING, *options.RUN_FILES)
def train(
    task: options.Task,
    *,
    runs: Annotated[int, option("--runs", "N", "Runs, with seeds counting up.")] = 1,
    as_json: options.Json = False,
    no_weights: options.NoWeights = False,
    **keywords: Any,
) -> None:
    """Train a network, and score it.

    It trains until it converges, unless --patterns or --duration is given.
    """
    from chipsim.cli.runs import train_each

    train_each(task, runs, as_json, no_weights, (), **keywords)
