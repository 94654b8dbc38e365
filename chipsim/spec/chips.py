"""The names of chips, and the lists of them that board files may hold."""

import itertools
import re
from typing import Any, NamedTuple, TypeAlias

import pydantic

from chipsim.errors import SpecError
from chipsim.spec.network import MAX_NEURONS

TILE_NEURONS = 32
MAX_CHIPS = MAX_NEURONS // TILE_NEURONS

# A learning chip is (n, n). The synapse chip between two learning chips is (higher, lower).
Chip: TypeAlias = tuple[int, int]


class ListedChip(NamedTuple):
    chip: Chip
    address: int | None  # on VME; None for its usual one


class _Written(pydantic.BaseModel, extra="forbid", strict=True):
    name: str
    address: int | None = None


def chip_name(row: int, column: int) -> str:
    return f"chip{row}" if row == column else f"chip{row}_{column}"


def parse_chip(written: str) -> Chip:
    found = re.fullmatch(r"(?:chip)?(\d{1,9})(?:_(\d{1,9}))?", written.strip().lower(), re.ASCII)
    if not found:
        raise SpecError(
            f"{written!r} names no chip; write 3 for a learning chip, or 3_1 for a synapse chip"
        )
    ends = int(found[1]), int(found[2] or found[1])
    return max(ends), min(ends)


def all_chips(learning_chips: int) -> tuple[Chip, ...]:
    return tuple((a, b) for a in range(learning_chips) for b in range(a + 1))


def read_chip_list(written: Any) -> tuple[ListedChip, ...]:
    """Return the chips in a board file's `chips`: names, or tables with a name and an address."""
    try:
        rows = [
            _Written.model_validate({"name": row} if isinstance(row, str) else row)
            for row in pydantic.TypeAdapter(list[Any]).validate_python(written, strict=True)
        ]
    except ValueError:
        raise SpecError(
            'chips must be a list like ["chip0", { name = "chip1", address = 0x20010000 }]'
        ) from None
    listed = sorted(
        (ListedChip(parse_chip(row.name), row.address) for row in rows), key=lambda row: row.chip
    )
    chips = [row.chip for row in listed]
    if not chips or chips[-1][0] >= MAX_CHIPS:
        raise SpecError(f"chips must list from 1 to {MAX_CHIPS} learning chips, numbered from 0")
    for earlier, later in itertools.pairwise(chips):
        if earlier == later:
            raise SpecError(f"chips lists {chip_name(*later)} twice; remove one")
    for number in sorted(set(range(chips[-1][0] + 1)) - {a for a, b in chips if a == b}):
        raise SpecError(
            f"chips lacks chip{number}; learning chips are numbered from 0 without gaps"
        )
    return tuple(listed)
