"""`chipsim selftest`."""

import json
from typing import Any

import typer

from chipsim import units
from chipsim.cli import options
from chipsim.cli.output import CHECK_FAILED, labelled


@options.passing_on(*options.RIG)
def selftest(*, as_json: options.Json = False, **keywords: Any) -> None:
    """Test a board through its bus, and name each faulty part. By default, the cascade."""
    from chipsim import api
    from chipsim.cli.forecast import forecasting

    with forecasting():
        result = api.selftest(**keywords)
    if as_json:
        print(json.dumps(result.as_dict()))
    else:
        verdict = "passed" if result.passed else "FAILED"
        heading = f"self-test of {result.board}, seed {result.seed}, die {result.die}: {verdict}"
        rows = [
            *(("fault", fault) for fault in result.faults),
            ("hardware time", units.show(result.hardware_seconds, "s")),
            *(("warning", warning) for warning in result.warnings),
        ]
        print(labelled(heading, rows))
    if not result.passed:
        raise typer.Exit(CHECK_FAILED)
