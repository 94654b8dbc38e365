"""A cycle-level emulator of two analog learning machines."""

import importlib
from typing import TYPE_CHECKING, Any

from chipsim.errors import BusError, ChipsimError, RunError, SpecError
from chipsim.version import VERSION

if TYPE_CHECKING:
    from chipsim.api import ablate, repeat, reproduce, run, selftest, sweep, train
    from chipsim.control.descent import Descent
    from chipsim.control.measures import Trials
    from chipsim.control.rule import Rule
    from chipsim.interop.spice.netlist import export_spice
    from chipsim.sim.result import Result
    from chipsim.sim.rig import Rig
    from chipsim.studies.maxcut import maxcut
    from chipsim.trace.reader import read_trace
    from chipsim.views.trace_plot import plot_trace

__version__ = VERSION
__all__ = [
    "BusError",
    "ChipsimError",
    "Descent",
    "Result",
    "Rig",
    "Rule",
    "RunError",
    "SpecError",
    "Trials",
    "ablate",
    "export_spice",
    "maxcut",
    "plot_trace",
    "read_trace",
    "repeat",
    "reproduce",
    "run",
    "selftest",
    "sweep",
    "train",
]

# Loaded on first use: numba takes longer to import than `chipsim --help` may take in all.
_HOMES = {
    "Descent": "chipsim.control.descent",
    "Result": "chipsim.sim.result",
    "Rig": "chipsim.sim.rig",
    "Rule": "chipsim.control.rule",
    "Trials": "chipsim.control.measures",
    "ablate": "chipsim.api",
    "export_spice": "chipsim.interop.spice.netlist",
    "maxcut": "chipsim.studies.maxcut",
    "plot_trace": "chipsim.views.trace_plot",
    "read_trace": "chipsim.trace.reader",
    "repeat": "chipsim.api",
    "reproduce": "chipsim.api",
    "run": "chipsim.api",
    "selftest": "chipsim.api",
    "sweep": "chipsim.api",
    "train": "chipsim.api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'chipsim' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
