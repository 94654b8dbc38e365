"""The types of the public calls' arguments. A name means the same in every call that has it."""

import functools
import inspect
import itertools
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, ParamSpec, TypeVar

import numpy as np

from chipsim.errors import SpecError

MOST_LISTED = 1_000_000

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

_FILES = ("path", "trace", "plot", "save", "load", "resume", "csv", "keep_in", "output", "figures")
_LISTS = ("without", "faults", "fault", "signals", "glob", "connect", "claims")
_TYPES: dict[str, tuple[Any, str]] = {
    **dict.fromkeys(_FILES, (str | os.PathLike, "a file's name, or a Path")),
    **dict.fromkeys(_LISTS, (str | Iterable, "a text, or a list of texts")),
    **dict.fromkeys(("kind", "signal", "trace_trigger", "scheduler"), (str, "a text")),
    **dict.fromkeys(("seed", "die"), (numbers.Real | str, "a whole number")),
    **dict.fromkeys(("progress", "controller"), (Callable, "a function")),
    "rule": (str | type, "a rule's name, or a class of your own"),
    "target": (str | numbers.Real | Iterable, "a column's name, or a list of them"),
    "idle": (str | numbers.Real | Iterable, 'times, like ["1min", "1h"]'),
    "layers": (str | Iterable, 'sizes, like "21-10-5" or (21, 10, 5)'),
    "neurons": (numbers.Integral | Iterable, "a neuron's number, or a list of them"),
    "settings": (Mapping, 'a dict, like {"anneal.duration": "10us"}'),
    "vary": (Mapping, 'a dict, like {"chip.weight_bits": [2, 3]}'),
}


def _listed(name: str, values: Iterable[object]) -> list[object]:
    listed = list(itertools.islice(values, MOST_LISTED + 1))
    if len(listed) > MOST_LISTED:
        raise SpecError(f"{name} lists more than the limit of {MOST_LISTED:,} values; give fewer")
    return list(map(str, listed)) if name in (*_LISTS, "target") else listed


def _checked(name: str, value: Any) -> Any:
    """Return an argument with any series as a list, or refuse its type. Its meaning comes later."""
    if isinstance(value, str | os.PathLike) and "\0" in str(value):
        raise SpecError(f"{name} is {value!r}, which has a null character; remove it")
    if name not in _TYPES:
        return value
    types, wanted = _TYPES[name]
    plain = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(plain, types) or isinstance(plain, bytes):
        raise SpecError(f"{name} is {value!r}; give {wanted}")
    is_series = isinstance(plain, Iterable) and not isinstance(plain, str) and types is not Mapping
    return _listed(name, plain) if is_series else plain


def checking(call: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Make a public call check its arguments. None stands for an optional one's default."""
    parameters = inspect.signature(call).parameters
    names = [name for name, each in parameters.items() if each.kind is each.POSITIONAL_OR_KEYWORD]

    def taken(name: str, value: object) -> Any:
        default = parameters[name].default if name in parameters else None
        is_left_out = value is None and default is not inspect.Parameter.empty
        return default if is_left_out else _checked(name, value)

    @functools.wraps(call)
    def checked_call(*args: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
        given = {name: taken(name, value) for name, value in keywords.items()}
        return call(*map(taken, names, args), *args[len(names) :], **given)  # type: ignore[arg-type]

    return checked_call
