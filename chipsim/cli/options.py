"""The options that several commands share."""

from typing import Annotated, Any

import typer

from chipsim.errors import SpecError


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


Task = Annotated[
    str, typer.Argument(help="xor, parity:N, replication:N, delayed-xor, or a CSV file.")
]
Board = Annotated[
    str | None,
    option("--board", "NAME", "learning-chip, cascade, xor-boards, software, or a TOML file."),
]
Rule = Annotated[
    str | None,
    option(
        "--rule",
        "NAME",
        "mean-field, boltzmann, noise-gain, weight-perturbation, node-perturbation, "
        "parallel-perturbation, backprop or recurrent-backprop.",
    ),
]
Layers = Annotated[
    str | None, option("--layers", "21-10-5", "Layer sizes; the bias takes one more neuron.")
]
Connect = Annotated[
    str | None,
    option(
        "--connect",
        "KIND",
        "layered, direct, full, recurrent, elman, continuous, or links: '0,1 -> 2; bias -> 2'.",
    ),
]
Target = Annotated[
    list[str] | None,
    option("--target", "COLUMN", "A CSV file's targets; by default its last column."),
]
Test = Annotated[
    str | None, option("--test", "FILE", "Scored after training, scaled as the training file.")
]
Patterns = Annotated[str | None, option("--patterns", "N", "Train for exactly N presentations.")]
Duration = Annotated[str | None, option("--duration", "TIME", "Train for this much hardware time.")]
Seed = Annotated[int, option("--seed", "N", "The run's randomness.")]
Die = Annotated[int, option("--die", "N", "The manufactured part.")]
SeedIfGiven = Annotated[int | None, option("--seed", "N", "The run's randomness.  [default: 0]")]
DieIfGiven = Annotated[int | None, option("--die", "N", "The manufactured part.  [default: 0]")]
Load = Annotated[
    str | None, option("--load", "FILE", "Put a checkpoint's network on a fresh machine.")
]
Runs = Annotated[int, option("--runs", "N", "Runs, with seeds counting up.")]
Set = Annotated[
    list[str] | None,
    option(
        "--set",
        "KEY=VALUE",
        "Change a setting, from @TIME or @idle if that follows. `chipsim boards NAME` lists them.",
    ),
]
Without = Annotated[
    list[str] | None,
    option(
        "--without",
        "A,B",
        "Switch off impairments: mismatch, leakage, refresh-noise, adc-noise, wiring, or all.",
    ),
]
Faults = Annotated[
    list[str] | None,
    option("--fault", "SPEC", "Break a part, such as stuck-neuron:3=+1 or dead-chip:1@5ms."),
]
Signals = Annotated[list[str] | None, option("--signals", "GLOB", "Signals to trace.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
NoWeights = Annotated[bool, typer.Option("--no-weights", help="Leave the matrix out of the JSON.")]
Idle = Annotated[
    list[str] | None, option("--idle", "T1,T2", "Then leave it alone, and score at these times.")
]
Dies = Annotated[int, option("--dies", "N", "Manufactured parts, counting up from --die.")]
RunsADie = Annotated[int, option("--runs", "N", "Runs on each die, counting up from --seed.")]
Threshold = Annotated[
    str, option("--threshold", "PERCENT", "The mean score at which a die passes.")
]
Csv = Annotated[str | None, option("--csv", "FILE", "Write one row for each run.")]
StudyPlot = Annotated[
    str | None, option("--plot", "FILE", "Draw the findings in a .png, .svg or .pdf file.")
]
Jobs = Annotated[int | None, option("--jobs", "N", "Workers; by default one for each core.")]
Scheduler = Annotated[
    str | None, option("--scheduler", "ADDRESS", "Use the workers of this Dask scheduler.")
]
KeepIn = Annotated[
    str | None,
    option(
        "--keep-in", "FOLDER", "Where finished runs wait in case of a stop; by default a cache."
    ),
]


def assignments(
    written: list[str] | None, flag: str = "--set", example: str = "anneal.duration=10us"
) -> dict[str, list[str]]:
    settings: dict[str, list[str]] = {}
    for text in written or []:
        name, equals, value = text.partition("=")
        if not equals:
            raise SpecError(f"{flag} is {text!r}; write KEY=VALUE, such as {example}")
        settings.setdefault(name.strip().lower(), []).append(value)
    return settings
