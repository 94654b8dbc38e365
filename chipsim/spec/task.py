"""Tasks: the patterns that a network is trained or scored on."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from chipsim.errors import SpecError, unknown
from chipsim.spec.cells import read_columns
from chipsim.spec.column_roles import choose_columns, match_columns
from chipsim.spec.scaling import (
    InputScale,
    Scaling,
    TargetScale,
    fit_scaling,
    scale_inputs,
    scale_targets,
)
from chipsim.spec.table import Table, array_table, numbered
from chipsim.spec.table_file import open_table

MAX_BITS = 20
ARRAYS = "arrays"  # the name of a task that is given as such

_BUILT_IN = re.compile(r"(xor|delayed-xor)|(parity|replication)(?: *:(.*))?")


@dataclass(frozen=True, eq=False)
class Task:
    """Patterns, scaled but not yet fitted to any hardware's range."""

    name: str
    kind: str  # "xor", "parity", "replication", "delayed-xor" or "table"
    inputs: NDArray[np.float32]  # Rows x inputs: -1/+1 if digital, else unclipped z-scores.
    digital: NDArray[np.bool_]  # One for each input.
    targets: NDArray[np.float32]  # Rows x outputs in -1..+1; classes are one-hot.
    labels: tuple[str, ...] | None  # In output order, when the largest output is the answer.
    scaling: Scaling
    notes: tuple[str, ...]  # What the summary should tell the user.
    steps: int = 1  # In a sequence a row is a run of bits, and the first few have no target.
    unscored_steps: int = 0
    target: tuple[str, ...] = ()  # The columns that the user named.

    @property
    def widths(self) -> tuple[int, int]:
        """The inputs and outputs that a network needs."""
        scored_steps = self.steps - self.unscored_steps
        return self.inputs.shape[1] // self.steps, self.targets.shape[1] // scored_steps

    def with_outputs(self, count: int) -> "Task":
        """Return a two-class task on one output if that is asked for, else this task."""
        if count != 1 or self.labels is None or len(self.labels) != 2:
            return self
        note = f"the output is -1 for {self.labels[0]!r} and +1 for {self.labels[1]!r}"
        return replace(
            self,
            targets=self.targets[:, 1:].copy(),
            labels=None,
            scaling=self.scaling.model_copy(update={"single_output": True}),
            notes=(*self.notes, note),
        )


TaskSource = str | os.PathLike[str] | tuple[ArrayLike, ArrayLike] | Task


def load_task(
    source: TaskSource,
    target: str | Sequence[str] | None = None,
    scaling: Scaling | None = None,
    resumed: Scaling | None = None,
) -> Task:
    """Return the task for a built-in name, a CSV file, or a pair of inputs and targets.

    `target` names a file's target columns. With `scaling`, the data is treated as that training
    set was. A `resumed` run's is fitted afresh, to the same columns.
    """
    names = [str(name) for name in np.ravel(() if target is None else target)]
    built_in = _BUILT_IN.fullmatch(source.strip().lower()) if isinstance(source, str) else None
    if isinstance(source, str | os.PathLike) and not built_in:
        known = scaling or resumed
        trained_on = [scale.name for scale in known.inputs] if known else []
        with open_table(_file_name(source), trained_on) as table:
            return _table_task(table, names, scaling)
    if names:
        raise SpecError("--target picks columns of a CSV file, and this task is none; leave it out")
    if built_in:
        task = _built_in_task(built_in[1] or built_in[2], built_in[3])
        if scaling is None or scaling == task.scaling:
            return task
        if task.steps > 1:
            raise SpecError(f"{task.name} is a sequence, and cannot test a network trained on rows")
        table = array_table(task.name, task.inputs, task.targets)
        scaled = _table_task(table, (), scaling)
        # Only a table has the settings that analog inputs need.
        return replace(scaled, kind=task.kind) if scaled.digital.all() else scaled
    if isinstance(source, Task):
        return source if scaling is None else _already_scaled(source, scaling)
    if isinstance(source, tuple | list) and len(source) == 2:
        return _table_task(array_table(ARRAYS, *source), (), scaling)
    raise SpecError(
        f"this {type(source).__name__} is not a task; give a name such as 'xor', "
        "a CSV file, or a pair (inputs, targets)"
    )


def is_built_in(name: str) -> bool:
    return bool(_BUILT_IN.fullmatch(name.strip().lower()))


def located(name: str, folder: Path) -> str | Path:
    """Return a built-in task's name as it is, and a file's as seen from a folder."""
    return name if is_built_in(name) else folder / _file_name(name, folder)


def _file_name(source: str | os.PathLike[str], folder: Path = Path()) -> str:
    name = os.fsdecode(source)
    # Unlike Path.exists, this never raises; opening the file gives the reason.
    if "\0" in name or not (re.search(r"[./\\]", name) or os.path.lexists(folder / name)):
        size = re.search(r"\d{1,9}$", name)
        bits = size[0] if size else "N"
        raise unknown(
            "task",
            name,
            ["xor", "delayed-xor", f"parity:{bits}", f"replication:{bits}", "FILE.csv"],
        )
    return name


def _built_in_task(kind: str, size: str | None) -> Task:
    if kind == "delayed-xor":
        return _delayed_xor()
    bits = 2 if kind == "xor" else _bit_count(kind, size or "")
    levels = np.array([-1, 1], np.float32)
    inputs = np.empty((2**bits, bits), np.float32)
    for bit in range(bits):
        inputs.reshape(2**bit, 2, -1, bits)[..., bit] = levels[:, np.newaxis]
    if kind == "replication":
        targets = inputs.copy()
    else:
        targets = levels[np.bitwise_count(np.arange(2**bits)) % 2, np.newaxis]
    scaling = Scaling(
        inputs=tuple(
            InputScale(name=name, position=position, centre=0, spread=1, digital=True)
            for position, name in enumerate(numbered("x", bits))
        ),
        targets=tuple(
            TargetScale(name=name, position=position)
            for position, name in enumerate(numbered("y", targets.shape[1]), bits)
        ),
    )
    name = kind if kind == "xor" else f"{kind}:{bits}"
    return Task(name, kind, inputs, np.ones(bits, np.bool_), targets, None, scaling, ())


def _delayed_xor(runs: int = 512, steps: int = 20, unscored_steps: int = 4) -> Task:
    """Return runs of a fixed random stream. Each target is the XOR of the last two bits."""
    stream = np.frombuffer(hashlib.shake_128(b"delayed-xor").digest(runs * steps), np.uint8)
    inputs = np.where(stream & 1, 1, -1).astype(np.float32).reshape(runs, steps)
    targets = -inputs[:, unscored_steps:] * inputs[:, unscored_steps - 1 : -1]
    scaling = _built_in_task("replication", "1").scaling
    name, digital = "delayed-xor", np.ones(steps, np.bool_)
    return Task(name, name, inputs, digital, targets, None, scaling, (), steps, unscored_steps)


def _bit_count(kind: str, size: str) -> int:
    if not (re.fullmatch(r" *[0-9]{1,9}", size) and 1 <= int(size) <= MAX_BITS):
        given = f", not {size!r}" if size else ""
        raise SpecError(
            f"{kind}:N needs a whole number of inputs from 1 to {MAX_BITS}{given}; "
            f"its table has 2^N rows, so try {kind}:4"
        )
    return int(size)


def _table_task(table: Table, target: Sequence[str], scaling: Scaling | None) -> Task:
    notes = list(table.notes)
    if scaling is None:
        inputs, targets = read_columns(table, *choose_columns(table, target))
        scaling = fit_scaling(inputs, targets, notes)
    else:
        inputs, targets = read_columns(table, *match_columns(table, target, scaling, notes))
    return Task(
        name=table.source,
        kind="table",
        inputs=scale_inputs(scaling, inputs, notes),
        digital=np.array([scale.digital for scale in scaling.inputs]),
        targets=scale_targets(scaling, targets, notes),
        labels=None if scaling.single_output else scaling.labels,
        scaling=scaling,
        notes=tuple(notes),
        target=tuple(target),
    )


def _already_scaled(task: Task, scaling: Scaling) -> Task:
    if scaling.single_output:
        task = task.with_outputs(1)
    if task.scaling != scaling:
        raise SpecError(
            f"the task {task.name!r} is already scaled, and not as the training set was; "
            "give its file or arrays instead"
        )
    return task
