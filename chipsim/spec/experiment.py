"""Experiment files: the options of `chipsim train`, in TOML. See docs/experiments.md."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import pydantic

from chipsim.errors import SpecError, unknown
from chipsim.spec.catalogue import CATALOGUES
from chipsim.spec.numbers import whole_number
from chipsim.spec.task import located
from chipsim.spec.toml_file import check_format, read_toml, settings_in

FORMAT = 1
_FILES = ("trace", "plot", "save", "resume", "load")
_WORDS = ("rule", "connect", "trace_trigger")
_SECTIONS = {name.partition(".")[0] for catalogue in CATALOGUES.values() for name in catalogue}


def _like(example: str, **constraints: Any) -> Any:
    return pydantic.Field(default=None, description=example, **constraints)


_Name = Annotated[str, pydantic.Field(pattern=r"^[^\x00]+$")]
_Names = str | list[str] | None
_Count = int | float | str | None


class Keys(pydantic.BaseModel, strict=True):
    """Only the shapes are checked here; the values are, as options, by the run."""

    format: int | None = _like("1")
    task: _Name | None = _like('"xor"')
    target: _Names = _like('"species"')
    test: _Name | None = _like('"test.csv"')
    board: _Name | None = _like('"board.toml"')
    rule: str | None = _like('"mean-field"')
    layers: str | list[int] | None = _like("[2, 4, 1]")
    connect: _Names = _like('"direct", or ["0, 1, bias -> 2", "2 <-> 3"]')
    initial_weights: list[list[float]] | dict[str, float] | None = _like(
        '[[0, 1], [1, 0]], or { "0 -> 2" = 3 }'
    )
    patterns: _Count = _like("2000")
    duration: str | None = _like('"100ms"')
    idle: _Names = _like('["1s", "1min"]')
    seed: _Count = _like("1")
    die: _Count = _like("1")
    runs: _Count = _like("10")
    settings: dict[str, Any] | None = _like('{ anneal.duration = "10us" }')
    without: _Names = _like('["mismatch"]')
    faults: _Names = _like('["stuck-neuron:3=+1"]')
    trace: _Name | None = _like('"run.vcd"')
    trace_patterns: str | list[int] | None = _like('"0:8"')
    trace_time: _Names = _like('"1ms:2ms"')
    trace_trigger: str | None = _like('"wrong"')
    signals: _Names = _like('["chip0.*"]')
    plot: _Name | None = _like('"run.png"')
    save: _Name | None = _like('"run.ckpt"')
    resume: _Name | None = _like('"run.ckpt"')
    load: _Name | None = _like('"run.ckpt"')
    as_json: bool | None = _like("true", alias="json")
    no_weights: bool | None = _like("true")


KEYS = {field.alias or name: field.description for name, field in Keys.model_fields.items()}


@dataclass(frozen=True)
class Experiment:
    path: str
    task: str | Path
    runs: int | None
    as_json: bool
    no_weights: bool
    options: dict[str, Any]  # the keywords of `chipsim.train`


def _checked(table: dict[str, Any]) -> dict[str, Any]:
    check_format(table.get("format", FORMAT), FORMAT)
    keys: dict[str, Any] = {}
    for written, value in table.items():
        key = written.replace("-", "_")
        if key.partition(".")[0] in _SECTIONS and (isinstance(value, dict) or "." in key):
            raise SpecError(f"{written} holds settings; put them under [settings]")
        if key not in KEYS:
            raise unknown("key", written, KEYS)
        if key in keys:
            raise SpecError(f"{key} is given twice; remove one")
        keys[key] = value
    try:
        Keys.model_validate(keys)
    except pydantic.ValidationError as error:
        key = str(error.errors()[0]["loc"][0])
        _refuse_strays(keys[key], key)
        raise SpecError(f"{key} is {keys[key]!r:.80}; write it like {key} = {KEYS[key]}") from None
    _refuse_strays(keys.get("settings"), "settings")
    _refuse_strays(keys.get("initial_weights"), "initial_weights")
    if "task" not in keys:
        raise SpecError('there is no task; add one, like task = "xor"')
    return keys


def _refuse_strays(table: object, name: str) -> None:
    """TOML puts every key below a [heading] into its table, which is easily overlooked."""
    for key, value in table.items() if isinstance(table, dict) else ():
        if key.replace("-", "_") in KEYS and not isinstance(value, dict):
            raise SpecError(f"{key} stands under [{name}]; move it above the first [heading]")


def _read(path: Path, table: dict[str, Any]) -> Experiment:
    options, folder = _checked(table), path.parent
    options.pop("format", None)
    for name in options.keys() & {"task", "test"}:
        options[name] = located(options[name], folder)
    for name in options.keys() & _FILES:
        options[name] = str(folder / options[name])
    if options.get("board", "").lower().endswith(".toml"):
        options["board"] = str(folder / options["board"])
    for name in options.keys() & {"seed", "die", "runs"}:
        options[name] = whole_number(options[name], name, low=int(name == "runs"))
    for name in options.keys() & _WORDS:
        if isinstance(options[name], str):
            options[name] = options[name].strip().lower()
    options["settings"] = settings_in(options.get("settings", {}))
    task, runs = options.pop("task"), options.pop("runs", None)
    as_json, no_weights = options.pop("json", False), options.pop("no_weights", False)
    return Experiment(str(path), task, runs, as_json, no_weights, options)


def load_experiment(path: str | os.PathLike[str]) -> Experiment:
    table = read_toml(Path(path))
    try:
        return _read(Path(path), table)
    except SpecError as error:
        raise SpecError(f"{path}: {error}") from None
