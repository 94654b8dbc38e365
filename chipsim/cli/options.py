"""The options that several commands share."""

import functools
from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any

import typer

from chipsim.errors import SpecError

Command = Callable[..., None]


def option(name: str, metavar: str, text: str) -> Any:
    return typer.Option(name, metavar=metavar, help=text)


def _keyword(flag: str, metavar: str, text: str, kind: Any = str, name: str = "") -> Parameter:
    name = name or flag.removeprefix("--").replace("-", "_")
    annotation = Annotated[kind | None, option(flag, metavar, text)]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def passing_on(*shared: Parameter) -> Callable[[Command], Command]:
    """Give a command options that it hands to the library as they come, in its `**keywords`.

    Those that the user leaves out are absent. The help lists them at the signature's `*`.
    """

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_given(**values: Any) -> None:
            for parameter in shared:
                if values[parameter.name] is None:
                    del values[parameter.name]
            if "settings" in values:
                values["settings"] = assignments(values["settings"])
            command(**values)

        *own, _ = signature(command).parameters.values()
        parameters = sorted([*shared, *own], key=lambda parameter: parameter.kind)
        with_given.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
        return with_given

    return decorate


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


Task = Annotated[
    str, typer.Argument(help="xor, parity:N, replication:N, delayed-xor, or a CSV file.")
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
NoWeights = Annotated[bool, typer.Option("--no-weights", help="Leave the matrix out of the JSON.")]
Dies = Annotated[int, option("--dies", "N", "Manufactured parts, counting up from --die.")]

BOARD = _keyword("--board", "NAME", "learning-chip, cascade, xor-boards, software, or a TOML file.")
RULE = _keyword(
    "--rule",
    "NAME",
    "mean-field, boltzmann, noise-gain, weight-perturbation, node-perturbation, "
    "parallel-perturbation, backprop or recurrent-backprop.",
)
LAYERS = _keyword("--layers", "21-10-5", "Layer sizes; the bias takes one more neuron.")
CONNECT = _keyword(
    "--connect",
    "KIND",
    "layered, direct, full, recurrent, elman, continuous, or links: '0,1 -> 2; bias -> 2'.",
)
TARGET = _keyword(
    "--target", "COLUMN", "A CSV file's targets; by default its last column.", list[str]
)
TEST = _keyword("--test", "FILE", "Scored after training, scaled as the training file.")
PATTERNS = _keyword("--patterns", "N", "Train for exactly N presentations.")
DURATION = _keyword("--duration", "TIME", "Train for this much hardware time.")
IDLE = _keyword("--idle", "T1,T2", "Then leave it alone, and score at these times.", list[str])
LOAD = _keyword("--load", "FILE", "Put a checkpoint's network on a fresh machine.")
SIGNALS = _keyword("--signals", "GLOB", "Signals to trace.", list[str])
SET = _keyword(
    "--set",
    "KEY=VALUE",
    "Change a setting, from @TIME or @idle if that follows. `chipsim boards NAME` lists them.",
    list[str],
    name="settings",
)

MACHINE = (
    _keyword("--seed", "N", "The run's randomness.  [default: 0]", int),
    _keyword("--die", "N", "The manufactured part.  [default: 0]", int),
    SET,
    _keyword(
        "--without",
        "A,B",
        "Switch off impairments: mismatch, leakage, refresh-noise, adc-noise, wiring, or all.",
        list[str],
    ),
    _keyword(
        "--fault",
        "SPEC",
        "Break a part, such as stuck-neuron:3=+1 or dead-chip:1@5ms.",
        list[str],
        name="faults",
    ),
)
RIG = (BOARD, LAYERS, CONNECT, *MACHINE)
TRAINING = (BOARD, RULE, LAYERS, CONNECT, TARGET, PATTERNS, DURATION, *MACHINE, LOAD)
SCORING = (TEST, IDLE)
RUN_FILES = (
    _keyword("--trace", "FILE", "Write waveforms to a .vcd or .fst file."),
    _keyword("--trace-patterns", "A:B", "Patterns to trace: by default 0:8, and : for all."),
    _keyword("--trace-time", "A:B", "Hardware times to trace, instead."),
    _keyword("--trace-trigger", "EVENT", "Trace round the first fault, wrong answer or bus-error."),
    SIGNALS,
    _keyword("--plot", "FILE", "Draw the run in a .png, .svg or .pdf file."),
    _keyword("--save", "FILE", "Write a checkpoint: at the end, on Ctrl-C, and on the way."),
    _keyword("--resume", "FILE", "Go on with a checkpoint's machine; limits are totals."),
)
STUDY = (
    _keyword("--runs", "N", "Runs on each die, counting up from --seed.  [default: 1]", int),
    _keyword("--threshold", "PERCENT", "The mean score at which a die passes.  [default: 90]"),
    *TRAINING,
    *SCORING,
    _keyword("--csv", "FILE", "Write one row for each run."),
    _keyword("--plot", "FILE", "Draw the findings in a .png, .svg or .pdf file."),
    _keyword("--jobs", "N", "Workers; by default one for each core.", int),
    _keyword("--scheduler", "ADDRESS", "Use the workers of this Dask scheduler."),
    _keyword(
        "--keep-in", "FOLDER", "Where finished runs wait in case of a stop; by default a cache."
    ),
)
