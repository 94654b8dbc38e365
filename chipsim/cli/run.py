"""`chipsim run`."""

from typing import Annotated

import typer

from chipsim.cli import options


def run(
    file: Annotated[str, typer.Argument(help="An experiment; `chipsim init` writes one.")],
    as_json: options.Json = False,
    no_weights: options.NoWeights = False,
) -> None:
    """Run an experiment file."""
    from chipsim.spec.experiment import load_experiment

    experiment = load_experiment(file)

    from chipsim.cli import runs  # after the file is read: a mistake in it need not wait for numba

    runs.train_each(
        experiment.task,
        experiment.runs or 1,
        as_json or experiment.as_json,
        no_weights or experiment.no_weights,
        [experiment.path],
        **experiment.options,
    )
