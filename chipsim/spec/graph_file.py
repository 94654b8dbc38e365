"""Graph files: a line `nodes edges`, then a line `i j weight` for each edge, counted from 1."""

import re
from array import array
from collections.abc import Iterable, Iterator
from typing import TypeAlias

import numpy as np

from chipsim.errors import SpecError
from chipsim.spec.cells import to_number
from chipsim.spec.data_file import open_data
from chipsim.spec.graph import MAX_WEIGHT, Graph, graph_of, refuse_size

MAX_FILE_BYTES = 300_000_000  # room for every pair of the most nodes

_COMMENT = re.compile(r"[#%].*|^\s*c(\s.*)?$")
_HEADER = re.compile(r"(\d{1,18})(\s*,\s*|[\s;]+)(\d{1,18})[\s,;]*", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

_Lines: TypeAlias = Iterator[tuple[int, str]]


def read_graph(source: str) -> Graph:
    with open_data(
        source, "graph", MAX_FILE_BYTES, if_too_large="use a smaller graph", save_as="UTF-8"
    ) as file:
        return _parse(source, _with_content(file))


def _with_content(file: Iterable[str]) -> _Lines:
    for number, line in enumerate(file, 1):
        text = _COMMENT.sub("", line).replace('"', "").strip()
        if text.strip(",; \t"):
            yield number, text


def _header(source: str, lines: _Lines) -> tuple[int, int, str]:
    """Return the numbers of nodes and edges, and what separates fields besides white space."""
    for number, text in lines:
        if found := _HEADER.fullmatch(text):
            refuse_size(source, int(found[1]))
            return int(found[1]), int(found[3]), "," if "," in found[2] else ";"
        if not any(map(str.isalpha, text)):  # words are a title
            raise SpecError(
                f"{source}, line {number}: {text[:40]!r} is not `nodes edges`; "
                "begin the file with those two counts"
            )
    raise SpecError(
        f"{source} has no line `nodes edges`; begin with one, then `i j weight` for each edge"
    )


def _node(field: str, nodes: int) -> int:
    number = int(field) if field.isdecimal() and len(field) < 19 else to_number(field)
    if number is None or not 1 <= number <= nodes or number % 1:
        raise SpecError(f"there is no node {field[:40]!r}; count nodes from 1 to {nodes}")
    return int(number) - 1


def _weight(field: str) -> float:
    weight = to_number(field)
    if weight is None or abs(weight) > MAX_WEIGHT:
        raise SpecError(f"the weight is {field[:40]!r}; write a number within +-{MAX_WEIGHT:g}")
    if "," in field and _MAYBE_THOUSANDS.fullmatch(field):
        raise SpecError(
            f"the comma in {field} may mark decimals or thousands; use a point, or leave it out"
        )
    return weight


def _parse(source: str, lines: _Lines) -> Graph:
    nodes, promised, separator = _header(source, lines)
    pairs, weights, width = array("q"), array("d"), 0
    for number, text in lines:
        fields = text.replace(separator, " ").split()
        width = width or len(fields)
        try:
            if len(fields) not in (2, 3):
                raise SpecError(f"{text[:40]!r} is no edge; write `i j weight`")
            if len(fields) != width:
                lacking = "this edge" if width == 3 else "the first edge"
                raise SpecError(f"{lacking} has no weight; give one for every edge, or for none")
            i, j = _node(fields[0], nodes), _node(fields[1], nodes)
            pairs.append(i * nodes + j if i < j else j * nodes + i)
            weights.append(_weight(fields[2]) if width == 3 else 1)
        except SpecError as error:
            raise SpecError(f"{source}, line {number}: {error}") from None
    if len(pairs) != promised:
        raise SpecError(
            f"{source} begins by counting {promised:,} edges, but lists {len(pairs):,}; "
            "correct the count, or see whether the file is whole"
        )
    repeats = len(pairs) - np.unique(pairs).size
    notes = (f"edges listed again have their weights added: {repeats:,}",) if repeats else ()
    upper = np.bincount(np.asarray(pairs), weights, nodes * nodes).reshape(nodes, nodes)
    return graph_of(source, upper + np.triu(upper, 1).T, notes)
