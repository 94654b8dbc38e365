"""`chipsim init`."""

import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from chipsim.errors import SpecError

_TEMPLATES = Path(__file__).parents[1] / "templates"
_NAMES = ("experiment.toml", "board.toml")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it is missing.")],
) -> None:
    """Write a commented experiment, and a board of your own. Nothing is overwritten."""
    from chipsim.files import make_folder, replacing

    paths = [folder / name for name in _NAMES]
    for path in filter(os.path.lexists, paths):
        raise SpecError(f"{path} is already there; move it away, or choose another folder")
    make_folder(folder)
    with ExitStack() as drafts:  # both or neither: one alone would make a second try be refused
        for path in paths:
            drafts.enter_context(replacing(path)).write_bytes((_TEMPLATES / path.name).read_bytes())
    for path in paths:
        print(f"wrote {path}")
    print(f"next: chipsim run {shlex.quote(str(paths[0]))}")
