"""What a result must note to be run again, and the options that do so."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from chipsim import units
from chipsim.errors import SpecError
from chipsim.sim.checkpoint import Checkpoint
from chipsim.sim.request import Request
from chipsim.sim.run_options import RunOptions
from chipsim.spec import rules
from chipsim.spec.lesson import Lesson
from chipsim.spec.task import ARRAYS, Task

_RESOLVED = ("task", "board", "rule", "layers", "seed", "die", "settings", "without", "faults")
_NEEDED: dict[str, Any] = dict.fromkeys((*_RESOLVED, "connect"), object)
_NEEDED |= {"asked": dict, "settings": dict, "links": list | None}
# No output is among these, so repeating someone else's result cannot write a file.
_ASKED = ("target", "test", "patterns", "duration", "idle", "initial_weights", "load", "resume")


def _name(source: object) -> str | None:
    if isinstance(source, Task | Checkpoint):
        return source.name if isinstance(source, Task) else source.path
    if isinstance(source, str | os.PathLike):
        return os.fsdecode(source)
    return None if source is None else ARRAYS


def note(request: Request, options: RunOptions, lesson: Lesson) -> dict[str, Any]:
    """Return the options that shaped a run, and that the result's other keys do not tell."""
    weights, idle = options.initial_weights, options.idle
    if isinstance(weights, Mapping):
        weights = {link: float(units.exact(weight, "", link)) for link, weight in weights.items()}
    elif weights is not None:
        weights = np.asarray(weights, np.float64).tolist()
    if idle is not None and not isinstance(idle, str):
        idle = list(map(str, np.ravel(idle)))
    asked = {
        "target": list(lesson.task.target) or None,
        "test": _name(options.test),
        "patterns": None if options.patterns is None else str(options.patterns),
        "duration": options.duration,
        "idle": idle,
        "initial_weights": weights,
        "load": _name(request.load),
        "resume": _name(request.resume),
    }
    return {name: value for name, value in asked.items() if value is not None}


def options_of(result: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """Return the keywords of `chipsim.train` that give a result again."""
    if not isinstance(result, Mapping) or result.get("asked") is None:
        raise SpecError(
            "only a whole run of train or run can be repeated, not one on a Rig driven by hand; "
            "give its result, or its line of --json as a dict"
        )
    for name, kind in _NEEDED.items():
        if name not in result or not isinstance(result[name], kind):
            raise SpecError(f"the result has lost its {name!r}; give the whole line of --json")
    for name in result["asked"].keys() - set(_ASKED):
        raise SpecError(f"the result asks for {name!r}, as none does; remove that")
    options: dict[str, Any] = {name: result[name] for name in _RESOLVED} | result["asked"]
    options |= {"connect": result["links"] or result["connect"], **changes}
    options["settings"] = {**result["settings"], **(changes.get("settings") or {})}
    for name in ("task", "test"):
        if name not in changes and str(options.get(name)) == ARRAYS:
            raise SpecError(f"the {name} was arrays, which a result does not hold; give {name}=...")
    if "rule" not in changes and str(options["rule"]) not in rules.FAMILIES:
        raise SpecError(f"the rule was the class {options['rule']}; give rule={options['rule']}")
    return options
