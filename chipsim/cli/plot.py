"""`chipsim plot`."""

from typing import Annotated

import typer

from chipsim.cli.options import option


def plot(
    trace: Annotated[str, typer.Argument(help="A .vcd or .fst file.")],
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "--plot",
            metavar="FILE",
            help="A .png, .svg or .pdf file. Default: TRACE with .png added.",
        ),
    ] = None,
    signals: Annotated[
        list[str] | None,
        option("--signals", "GLOB", "Signals to draw. Default: the main ones that change."),
    ] = None,
    time: Annotated[
        str | None,
        option("--time", "A:B", "Hardware times, or : for all. Default: the first eight patterns."),
    ] = None,
) -> None:
    """Draw a trace's waveforms, without a viewer."""
    from chipsim.cli.forecast import forecasting
    from chipsim.views.trace_plot import plot_trace

    with forecasting():
        picture = plot_trace(trace, output, signals=signals, time=time)
    print(f"wrote {picture}")
