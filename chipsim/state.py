"""Snapshots. Everything that changes in a run is a plain array or a whole number."""

from collections.abc import Mapping
from typing import Any, ClassVar, TypeAlias

import numpy as np
import numpy.typing as npt

Snapshot: TypeAlias = Mapping[str, npt.NDArray[Any]]


class Stateful:
    """A part that names, in STATE, the attributes which it adds to its bases' changing state."""

    STATE: ClassVar[tuple[str, ...]] = ()

    def _state_names(self) -> list[str]:
        return [name for kind in type(self).__mro__ for name in vars(kind).get("STATE", ())]

    def snapshot(self, prefix: str = "") -> dict[str, npt.NDArray[Any]]:
        """Return the state by dotted name. The arrays are the live ones, not copies."""
        arrays = {}
        for name in self._state_names():
            value = getattr(self, name)
            if isinstance(value, Stateful):
                arrays.update(value.snapshot(f"{prefix}{name}."))
            elif value is not None:
                arrays[prefix + name] = np.asarray(value)
        return arrays

    def restore(self, arrays: Snapshot, prefix: str = "") -> None:
        """Take over the state of a part that was built from the same description."""
        for name in self._state_names():
            value = getattr(self, name)
            if isinstance(value, Stateful):
                value.restore(arrays, f"{prefix}{name}.")
            elif isinstance(value, np.ndarray):
                value[...] = arrays[prefix + name]
            elif value is not None:
                setattr(self, name, type(value)(arrays[prefix + name]))
