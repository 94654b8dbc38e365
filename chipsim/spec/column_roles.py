"""Which columns of a table are the inputs, and which the targets."""

from collections.abc import Sequence

from chipsim.errors import SpecError, unknown
from chipsim.spec.scaling import InputScale, Scaling, TargetScale
from chipsim.spec.table import Table, folded, quote

Roles = tuple[list[int], list[int]]


def choose_columns(table: Table, target: Sequence[str]) -> Roles:
    """Return the positions of a training set's inputs and targets."""
    _refuse_repeated_names(table)
    positions = range(len(table.names))
    targets = _named_targets(table, target) or list(positions[table.input_count or -1 :])
    inputs = sorted(set(positions) - set(targets))
    if not inputs:
        raise SpecError(f"every column of {table.source} is a target; leave one as an input")
    return inputs, targets


def match_columns(table: Table, target: Sequence[str], scaling: Scaling, notes: list[str]) -> Roles:
    """Return the positions of the columns that a training set had, in its order."""
    if table.has_header and scaling.has_header:
        inputs, targets = _match_by_name(table, scaling, notes)
    else:
        inputs, targets = _match_by_position(table, scaling)
        named = _in_order(table, inputs, scaling.inputs), _in_order(table, targets, scaling.targets)
        if named != (inputs, targets):
            inputs, targets = named
        elif table.has_header:
            notes.append(
                f"the training set had no header, so the columns of {table.source} "
                "were matched by position"
            )
    # A number would count the training file's columns, which may lie in another order.
    names = [name for name in _split(table, target) if not name.isdecimal()]
    if table.has_header and not set(_named_targets(table, names)) <= set(targets):
        trained = ", ".join(quote(scale.name) for scale in scaling.targets)
        raise SpecError(f"the target in training was {trained}; leave out --target")
    return inputs, targets


def _key(name: str) -> str:
    return folded(name).removeprefix("# ")  # numpy.savetxt begins its header so


def _match_by_name(table: Table, scaling: Scaling, notes: list[str]) -> Roles:
    _refuse_repeated_names(table)
    unused = {_key(name): position for position, name in enumerate(table.names)}

    def take(name: str) -> int:
        if _key(name) not in unused:
            raise SpecError(
                f"{table.source} has no column {quote(name)}, which the training set had; "
                "add or rename it"
            )
        return unused.pop(_key(name))

    inputs = [take(scale.name) for scale in scaling.inputs]
    targets = [take(scale.name) for scale in scaling.targets]
    if unused:
        extra = ", ".join(quote(table.names[position]) for position in unused.values())
        notes.append(f"columns of {table.source} that training lacked were skipped: {extra}")
    return inputs, targets


def _match_by_position(table: Table, scaling: Scaling) -> Roles:
    width, input_count = len(table.names), len(scaling.inputs)
    if width != input_count + len(scaling.targets) or table.input_count not in (None, input_count):
        found = f"{width} columns"
        if table.input_count is not None:
            found = f"{table.input_count} input and {width - table.input_count} target columns"
        raise SpecError(
            f"{table.source} has {found}, but the training set had {input_count} input and "
            f"{len(scaling.targets)} target columns; give it the same ones"
        )
    if table.input_count is not None:
        return choose_columns(table, ())
    return [s.position for s in scaling.inputs], [s.position for s in scaling.targets]


def _in_order(
    table: Table, positions: list[int], trained: Sequence[InputScale | TargetScale]
) -> list[int]:
    """Put columns in the training set's order if they have the same names, as frames may."""
    by_name = {_key(table.names[position]): position for position in positions}
    names = [_key(scale.name) for scale in trained]
    return [by_name[name] for name in names] if sorted(by_name) == sorted(names) else positions


def _split(table: Table, target: Sequence[str]) -> list[str]:
    """Return the names in comma-separated lists, keeping whole a name that holds a comma."""
    known = {_key(name) for name in table.names}
    lists = ([text] if _key(text) in known else text.split(",") for text in target)
    return [" ".join(name.split()) for names in lists for name in names]


def _named_targets(table: Table, target: Sequence[str]) -> list[int]:
    positions = {str(i + table.first_column_number): i for i in range(len(table.names))}
    positions |= {_key(name): i for i, name in enumerate(table.names)}
    targets = []
    for name in _split(table, target):
        if _key(name) not in positions:
            raise SpecError(f"{table.source}: {unknown('target column', name, table.names)}")
        targets.append(positions[_key(name)])
    return list(dict.fromkeys(targets))


def _refuse_repeated_names(table: Table) -> None:
    seen: dict[str, int] = {}
    for number, name in enumerate(table.names, table.first_column_number):
        if (first := seen.setdefault(_key(name), number)) != number:
            raise SpecError(
                f"{table.source}: columns {first} and {number} are both named {quote(name)}; "
                "give the table one header line, with a different name for each column"
            )
