"""The files that a run reads, which none of its outputs may replace."""

import os
from pathlib import Path

from chipsim.sim.checkpoint import Checkpoint
from chipsim.spec.board import Board, load_board
from chipsim.spec.task import Task, is_built_in


def input_files(*sources: object, board: str | os.PathLike[str] | Board | None = None) -> list[str]:
    """Return the files behind paths, tasks and checkpoints, and a board's with all it extends."""
    files = list(load_board(board).files) if board else []
    for source in sources:
        match source:
            case Checkpoint(path=name) | Task(name=name, kind="table"):
                files.append(name)
            case str() if not is_built_in(source):
                files.append(source)
            case os.PathLike():
                files.append(os.fspath(source))
    return [str(Path(name).absolute()) for name in files]  # the working folder may change
