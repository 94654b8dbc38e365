"""What board and experiment files share: TOML with keys in any letter case, and a format number."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from chipsim.errors import SpecError
from chipsim.spec.data_file import open_data

MAX_FILE_BYTES = 4_000_000
MAX_NESTING = 100

# tomllib's time and memory grow with the square of the number of dots in a key.
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_DEEP_KEY = re.compile(f"{_KEY_PART}(?:{_KEY_PART}){{{MAX_NESTING}}}")
_HINTS = {  # by the first pattern that a faulty line matches
    r'^[^"]*[^\S \t]': "Type an ordinary space in place of the special one",
    r"=\s*[-+]?\d+,\d+\s*(#.*)?$": "A bare number takes a decimal point: 0.5",
    r"=\s*(True|TRUE|False|FALSE)\b": "Write true and false in lower case",
    r"[“”„‘’]": 'Use straight quotation marks: "10us"',  # noqa: RUF001
    r'=\s*"[^"]*\\': "Write a path with / for \\, or between single quotes",
    r"=": 'Words and quantities need quotes: "10us"',
    r"^\s*\w": "Write key = value, or start a title or a remark with #",
}


def read_toml(path: Path) -> dict[str, Any]:
    """Return a file's table, with every key in lower case."""
    with open_data(path, MAX_FILE_BYTES, if_too_large="see whether it is the right file") as file:
        text = file.read()
    too_deep = f"{path} nests keys or lists more than the limit of {MAX_NESTING} deep; flatten them"
    if _DEEP_KEY.search(text):
        raise SpecError(too_deep)
    try:
        table: dict[str, Any] = _lowered(tomllib.loads(text), 0)
        repr(table)  # raises for a number so vast that no message could show it
    except RecursionError:
        raise SpecError(too_deep) from None
    except ValueError as error:
        raise SpecError(f"{path} is not valid TOML: {error}{_advice(text, error)}") from None
    except SpecError as error:
        raise SpecError(f"{path} {error}") from None
    return table


def _advice(text: str, error: ValueError) -> str:
    at = re.search(r"at line (\d+)", str(error))
    if not at:
        return ""
    line = text.split("\n")[int(at[1]) - 1][:80]
    is_repeat = re.search("overwrite|twice|Duplicate", str(error))
    hints = (f". {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, line))
    return f" in {line!r}" + (". Give each key once" if is_repeat else next(hints, ""))


def _lowered(value: Any, depth: int) -> Any:
    if depth > MAX_NESTING:
        raise RecursionError
    if isinstance(value, list):
        return [_lowered(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    table: dict[str, Any] = {}
    for key, item in value.items():
        _put(table, key.lower(), _lowered(item, depth + 1))
    return table


def _put(table: dict[str, Any], key: str, value: Any) -> None:
    """Add a key, joining [Anneal] to [anneal]."""
    if key not in table:
        table[key] = value
    elif isinstance(value, dict) and isinstance(table[key], dict):
        for inner in value.items():
            _put(table[key], *inner)
    else:
        raise SpecError(f"has {key} twice, in different letter cases; remove one")


def settings_in(table: Mapping[str, Any]) -> dict[str, Any]:
    """Return what a table's sections hold, by dotted name."""
    settings = {}
    for name, value in _leaves(table, ""):
        if name in settings:
            raise SpecError(f"{name} is set twice; remove one")
        settings[name] = value
    return settings


def _leaves(table: Mapping[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        name = prefix + key
        if isinstance(value, dict) and "." not in name:
            yield from _leaves(value, f"{name}.")
        else:
            yield name, value


def check_format(written: object, known: int) -> None:
    if written != known:
        fix = "upgrade it" if isinstance(written, int) else f"write format = {known}"
        raise SpecError(f"format is {written!r}, but this chipsim reads {known}; {fix}")
