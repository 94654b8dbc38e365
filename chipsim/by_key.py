"""What every kind of result shares."""

from collections.abc import Iterator, KeysView
from typing import Any


class ByKey:
    """A dataclass whose fields can also be read as a dict's keys are."""

    def as_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def keys(self) -> KeysView[str]:
        return self.as_dict().keys()

    def get(self, key: str, default: Any = None) -> Any:
        return self.as_dict().get(key, default)

    def __getitem__(self, key: str) -> Any:
        return self.as_dict()[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())
