"""Default layers, connections and rule settings, from defaults.toml."""

import functools
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from chipsim.spec.board import Entry, read_entries
from chipsim.spec.rules import FAMILIES
from chipsim.spec.toml_file import read_toml


class Defaults(NamedTuple):
    hidden: int | None  # neurons; None for `hidden_per_input` for each input
    hidden_per_input: int
    connect: str
    entries: Mapping[str, Entry]


@functools.cache
def _rows() -> Any:
    return read_toml(Path(__file__).with_name("defaults.toml"))["default"]


@functools.cache
def defaults_for(task_kind: str, rule: str, machine: str, connect: str | None) -> Defaults:
    case = {"task": task_kind, "rule": rule, "family": FAMILIES[rule], "machine": machine}
    case["connect"] = connect or ""
    shape: dict[str, Any] = {"hidden": None, "hidden_per_input": 1, "connect": "layered"}
    entries: dict[str, Entry] = {}
    for row in _rows():
        if all(case[key] in values for key, values in row["when"].items()):
            shape.update(row.get("network", {}))
            entries.update(read_entries({"rule": row.get("rule", {})}, machine, machine))
    return Defaults(entries=entries, **shape)
