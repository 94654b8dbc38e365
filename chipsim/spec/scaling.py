"""How a training set's columns become signals, kept so that other data can be treated alike."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from chipsim.errors import SpecError
from chipsim.spec.cells import MAX_CLASSES, Column
from chipsim.spec.table import check_size, folded, quote, spell

MAX_NUMBERED_CLASSES = 32

_LARGEST_INPUT = float(np.finfo(np.float32).max)


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class InputScale(_Frozen):
    """An input is (value - centre) / spread; only its sign if digital; 0 if the spread is 0."""

    name: str
    position: int
    centre: float
    spread: float
    digital: bool


class TargetScale(_Frozen):
    """A target runs from -1 at `low` to +1 at `high`; a binary one takes no other value."""

    name: str
    position: int
    low: float = -1.0
    high: float = 1.0
    binary: bool = True


class Scaling(_Frozen):
    """Everything that was learnt from a training set's columns."""

    inputs: tuple[InputScale, ...]
    targets: tuple[TargetScale, ...]
    has_header: bool = False
    labels: tuple[str, ...] | None = None  # If set, the one target column holds these classes.
    single_output: bool = False  # Two classes share an output: -1 is the first, +1 the second.


def fit_scaling(inputs: Sequence[Column], targets: Sequence[Column], notes: list[str]) -> Scaling:
    """Return the scaling of a training set, and add to `notes` what its user should know."""
    labels = _fit_labels(targets[0], notes) if len(targets) == 1 else None
    return Scaling(
        inputs=tuple(map(_fit_input, inputs)),
        targets=tuple(
            TargetScale(name=column.name, position=column.position)
            if labels
            else _fit_target(column, notes)
            for column in targets
        ),
        has_header=inputs[0].table.has_header,
        labels=labels,
    )


def scale_inputs(
    scaling: Scaling, columns: Sequence[Column], notes: list[str]
) -> NDArray[np.float32]:
    """Return rows x inputs."""
    scaled = np.zeros((len(columns[0].values), len(columns)), np.float32)
    for signal, scale, column in zip(scaled.T, scaling.inputs, columns, strict=True):
        offsets = column.values - scale.centre
        if scale.digital:
            signal[:] = np.where(offsets > 0, 1, -1)
            if strays := np.count_nonzero(~np.isclose(np.abs(offsets), scale.spread, atol=0)):
                notes.append(
                    f"{quote(column.name)} had two values in training; other values "
                    f"({strays:,} in {column.table.source}) were read as the nearer of them"
                )
        elif scale.spread:
            limit = _LARGEST_INPUT * scale.spread
            signal[:] = offsets.clip(-limit, limit) / scale.spread
    return scaled


def scale_targets(
    scaling: Scaling, columns: Sequence[Column], notes: list[str]
) -> NDArray[np.float32]:
    """Return rows x outputs."""
    if scaling.labels is not None:
        column = columns[0]
        check_size(
            column.table.source, len(column.values), len(scaling.inputs) + len(scaling.labels)
        )
        outputs = np.arange(scaling.single_output, len(scaling.labels))
        is_class = _class_indices(scaling.labels, column)[:, np.newaxis] == outputs
        return np.where(is_class, np.float32(1), np.float32(-1))
    scaled = np.empty((len(columns[0].values), len(columns)), np.float32)
    for signal, scale, column in zip(scaled.T, scaling.targets, columns, strict=True):
        column.refuse(column.is_word, "is not a number, as the training targets were; correct it")
        ends = f"{spell(scale.low)} and {spell(scale.high)}"
        if scale.binary:
            unseen = (column.values != scale.low) & (column.values != scale.high)
            column.refuse(unseen, f"was never seen in training, where the targets were {ends}")
        inside = column.values.clip(scale.low, scale.high)
        if strays := np.count_nonzero(inside != column.values):
            notes.append(
                f"{quote(column.name)} lay between {ends} in training; "
                f"values beyond ({strays:,} in {column.table.source}) were read as the nearer end"
            )
        signal[:] = 2 * (inside - scale.low) / (scale.high - scale.low) - 1
    return scaled


def _range(values: NDArray[np.float64]) -> tuple[float, float, bool]:
    """Return the least and greatest value, and whether there are exactly two values."""
    low, high = float(values.min()), float(values.max())
    return low, high, low < high and bool(((values == low) | (values == high)).all())


def _fit_input(column: Column) -> InputScale:
    low, high, digital = _range(column.values)
    if digital or low == high:
        centre, spread = (low + high) / 2, (high - low) / 2
    else:
        centre, spread = float(column.values.mean()), float(column.values.std())
    return InputScale(
        name=column.name, position=column.position, centre=centre, spread=spread, digital=digital
    )


def _fit_target(column: Column, notes: list[str]) -> TargetScale:
    column.refuse(
        column.is_word, "is not a number; correct it or, for class labels, name one target only"
    )
    low, high, binary = _range(column.values)
    if low == high:
        # Off stays off and on stays on, whether the column is coded 0/1 or -1/+1.
        value = low
        low, high = (0.0, value) if value > 0 else (value, 1.0)
        notes.append(
            f"the target {quote(column.name)} is always {spell(value)}, "
            f"and was read as {'+1' if value > 0 else '-1'}"
        )
    return TargetScale(
        name=column.name, position=column.position, low=low, high=high, binary=binary
    )


def _fit_labels(column: Column, notes: list[str]) -> tuple[str, ...] | None:
    if column.words:
        return _fit_text_labels(column, notes)
    values = np.unique(column.values)
    if not 3 <= len(values) <= MAX_NUMBERED_CLASSES or (values % 1).any():
        return None
    notes.append(f"whole numbers in {quote(column.name)} were read as {len(values)} classes")
    return tuple(map(spell, values))


def _fit_text_labels(column: Column, notes: list[str]) -> tuple[str, ...]:
    if not column.is_word.all():
        if len(column.words) == 1 or column.is_word.mean() <= 0.5:
            column.refuse(
                column.is_word,
                "is not a number, unlike other targets; correct it or, if they are all class "
                "labels, start each with a letter",
            )
        notes.append(f"numbers and text in {quote(column.name)} were both read as class labels")
    labels, indices = column.classes()
    if not 2 <= len(labels) <= MAX_CLASSES:
        raise SpecError(
            f"{column.table.source}: a target needs 2 to {MAX_CLASSES:,} classes, but "
            f"{quote(column.name)} has {len(labels):,}; add rows, or choose another with --target"
        )
    spellings = {folded(label): label for label in labels}
    if twin := next((label for label in labels if spellings[folded(label)] != label), None):
        # Not merged: a and A are two letters, and Aa and AA two genotypes.
        notes.append(
            f"labels in {quote(column.name)} that differ only in case were kept apart, such as "
            f"{quote(twin)} and {quote(spellings[folded(twin)])}; spell each class one way"
        )
    if not column.table.has_header and column.table.input_count is None:
        _refuse_header_of_numbers(column, indices)
    return tuple(labels)


def _refuse_header_of_numbers(column: Column, indices: NDArray[np.intp]) -> None:
    """Catch a first line such as 400,410,420,label, which would become a class of its own."""
    rare = (np.bincount(indices) < 3)[indices]
    if rare[0] and rare.sum() == 1:
        column.refuse(
            rare,
            "is on this line only, which could be a header or data; "
            "start the file with a header whose names are not numbers",
        )


def _class_indices(labels: tuple[str, ...], column: Column) -> NDArray[np.intp]:
    """Return each row's index among the training labels, matched exactly or else in any case."""
    exact = {label: index for index, label in enumerate(labels)}
    alike = {folded(label): index for label, index in exact.items()}
    if len(alike) < len(exact):
        alike = {}
    found, rows = column.classes()
    indices = np.array([exact.get(label, alike.get(folded(label), -1)) for label in found])
    shown = ", ".join(map(quote, labels[:12])) + (", ..." if len(labels) > 12 else "")
    column.refuse(indices[rows] < 0, f"was never seen in training, where the labels were {shown}")
    return indices[rows]
