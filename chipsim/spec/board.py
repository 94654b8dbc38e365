"""Board files: every physical number, with where it came from."""

import functools
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pydantic

from chipsim.errors import SpecError, unknown
from chipsim.spec import addresses
from chipsim.spec.catalogue import CASCADE_ONLY, CATALOGUES, CHIP, MACHINES
from chipsim.spec.chips import ListedChip, read_chip_list
from chipsim.spec.setting import Setting, Value
from chipsim.spec.toml_file import check_format, read_toml, settings_in

FORMAT = 1
MAX_EXTENDS_DEPTH = 16
BUILT_IN = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("boards/*.toml"))}


class Entry(NamedTuple):
    value: Value
    origin: str  # published, fitted, assumed, or given for this run
    source: str = ""


@dataclass(frozen=True)
class Board:
    name: str
    machine: str
    description: str
    entries: Mapping[str, Entry]
    chips: tuple[ListedChip, ...] = ()  # a cascade's; none for whichever are needed
    files: tuple[str, ...] = ()  # that it was read from: its own, and those that it extends

    @property
    def is_cascade(self) -> bool:
        return any(name.startswith(CASCADE_ONLY) for name in self.entries)

    @property
    def catalogue(self) -> Mapping[str, Setting]:
        return CATALOGUES[self.machine]


class _Written(pydantic.BaseModel, extra="forbid", strict=True):
    value: str | int | float | list[Any]
    published: str | None = None
    fitted: str | None = None
    assumed: str | None = None


class _Header(pydantic.BaseModel, extra="allow", strict=True):
    format: Any = FORMAT
    description: str = ""
    machine: str | None = None
    extends: str | None = None
    chips: Any = None


def find_setting(name: str, machine: str, board_name: str) -> Setting:
    key, catalogue = str(name).strip().lower(), CATALOGUES[machine]
    if key in catalogue:
        return catalogue[key]
    if not any(key in other for other in CATALOGUES.values()):
        raise unknown("setting", name, catalogue)
    raise SpecError(
        f"{key} has no effect on {board_name}; "
        f"leave it out, or see `chipsim boards {board_name}` for the settings there"
    )


def _entry(setting: Setting, written: Any) -> Entry:
    if not isinstance(written, dict):
        return Entry(setting.parse(written), "assumed", "no reason given")
    try:
        origins = _Written.model_validate(written)
        ((origin, source),) = origins.model_dump(exclude={"value"}, exclude_none=True).items()
    except ValueError:
        raise SpecError(
            f'{setting.name} is {written}; write {{ value = ..., assumed = "the reason" }}, '
            "with one of published, fitted and assumed"
        ) from None
    return Entry(setting.parse(origins.value), origin, source)


def read_entries(table: Mapping[str, Any], machine: str, board_name: str) -> dict[str, Entry]:
    """Return the settings in the sections of a TOML table."""
    return {
        name: _entry(find_setting(name, machine, board_name), written)
        for name, written in settings_in(table).items()
    }


def _read(name: str, path: Path, depth: int) -> Board:
    table = read_toml(path)
    try:
        header = _Header.model_validate(table)
        check_format(header.format, FORMAT)
        machine = header.machine and header.machine.strip().lower()
        if header.extends is not None:
            base = _find(header.extends, path.parent, depth + 1)
        else:
            base = Board(name, machine or "", "", {})
        if base.machine not in MACHINES or machine not in (None, base.machine):
            raise SpecError(f'say which board it builds on, such as extends = "{MACHINES[0]}"')
        entries = {**base.entries, **read_entries(header.model_extra or {}, base.machine, name)}
        chips = base.chips if header.chips is None else read_chip_list(header.chips)
        board = Board(
            name,
            base.machine,
            header.description or base.description,
            entries,
            chips,
            (str(path), *base.files),
        )
        check_whole(board)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        raise SpecError(
            f"{path}: {first['loc'][0]} is {first['input']!r}: {first['msg']}"
        ) from None
    except SpecError as error:
        raise (error if depth else SpecError(f"{path}: {error}")) from None
    return board


def check_whole(board: Board) -> None:
    if board.chips and not board.is_cascade:
        raise SpecError('only a cascade lists chips; add extends = "cascade"')
    optional = ("rule.", "bus.latency", *(() if board.is_cascade else CASCADE_ONLY))
    for name in board.catalogue:
        if name not in board.entries and not name.startswith(optional):
            base = "cascade" if board.is_cascade else board.machine
            raise SpecError(f'it lacks {name}; add that, or extends = "{base}"')
    if board.machine == CHIP:

        def whole(name: str) -> int:
            return int(board.entries[name].value or 0)

        addresses.on_gpib(whole)
        addresses.on_vme(whole, [row.chip for row in board.chips] or [(0, 0)], board.chips)


@functools.cache
def _built_in(name: str) -> Board:
    return _read(name, BUILT_IN[name], 0)


def _find(name: str, folder: Path, depth: int) -> Board:
    if name.strip().lower() in BUILT_IN:
        return _built_in(name.strip().lower())
    if depth > MAX_EXTENDS_DEPTH:
        raise SpecError(
            f"extends goes more than {MAX_EXTENDS_DEPTH} deep at {name}; is it a circle?"
        )
    if not name.lower().endswith(".toml"):
        raise unknown("board", name, [*BUILT_IN, "a .toml file"])
    return _read(name, folder / name, depth)


def load_board(board: str | os.PathLike[str] | Board) -> Board:
    """Return a built-in board by name, or read a TOML file."""
    return board if isinstance(board, Board) else _find(str(board), Path(), 0)
