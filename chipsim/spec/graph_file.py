"""Graph files: a line `nodes edges`, then a line `i j weight` for each edge, counted from 1."""

import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple, TextIO

import numpy as np

from chipsim.errors import SpecError
from chipsim.spec.cells import Column, read_columns
from chipsim.spec.data_file import lines_of, open_data, pieces
from chipsim.spec.delimited import Row, RowReader, find_separator
from chipsim.spec.graph import MAX_NODES, Graph, graph_of, refuse_size
from chipsim.spec.notation import is_number
from chipsim.spec.table import Table, numbered, quote

MAX_FILE_BYTES = 300_000_000  # room for every pair of the most nodes

# A % that ends a number is a spreadsheet's percentage, and must not be dropped.
_COMMENT = re.compile(r"#.*|%(?<!\d%)(?<!\d %).*|%.*\w.*|^[ \t]*c([ \t].*)?$", re.MULTILINE)
_CELL = re.compile(r'[^\s,;|"]+')
_LETTER = re.compile(r"[^\W\deE]")  # but for an exponent's
_COUNTS = re.compile(r'[\s,;|"]*(\d{1,18})[\s,;|"]+(\d{1,18})[\s,;|"]*')
_END_NAME = re.compile(
    r"(from|to|source|target|src|dst)([ _.]?(node|vertex|id))?|[ijuv]|(end)?nodes?[ _]?[12ab]"
)
_ID_NAME = re.compile(r"(edge[ _.]?)?(id|index|no|number)|edge|idx|row|unnamed: \d+")
_ROW_NAME = re.compile(r'"[^"]*"[\s,;|]+[^\s,;|"]')  # quoted, where the numbers are not
_WEIGHT_NAME = re.compile(r"w|weights?")


class _Counts(NamedTuple):
    line: int
    nodes: int
    edges: int


class _Head(NamedTuple):
    """What stands above the edges."""

    lines: int
    counts: _Counts | None
    header: str  # or a title, or nothing


def read_graph(source: str) -> Graph:
    with open_data(source, MAX_FILE_BYTES, if_too_large="use a smaller graph") as file:
        head = _read_head(source, _lines(source, file))
        columns = _read_edges(source, file, head)
    if head.counts and head.counts.edges != _edge_count(columns):
        raise _miscounted(source, head.counts, columns)
    return _graph(source, head, columns)


def _lines(source: str, file: TextIO) -> Iterator[str]:
    bare = (
        _COMMENT.sub("", piece) if any(sign in piece for sign in "#%c") else piece
        for piece in pieces(source, file)
    )
    return chain.from_iterable(map(lines_of, bare))


def _read_head(source: str, lines: Iterator[str]) -> _Head:
    head, above_edges = _Head(0, None, ""), None
    for number, line in enumerate(lines, 1):
        pair = not head.counts and _COUNTS.fullmatch(line)
        if pair and int(pair[1]) and not _heads_pairs(head.header):
            counts = _Counts(number, int(pair[1]), int(pair[2]))
            refuse_size(source, counts.nodes)
            head, above_edges = head._replace(counts=counts), None
        elif _is_like_an_edge(line, head.header):
            # With words, it is a title if the counts or a header follow, and else a damaged edge.
            above_edges = above_edges or head
            if head.counts or not _LETTER.search(line):
                break
        elif re.search(r"\w", line):
            head = head._replace(header=line)
            above_edges = None if _is_header(line) else above_edges
        head = head._replace(lines=number)
    if not (above_edges or head.counts):
        raise SpecError(
            f"{source} has no line `nodes edges`; begin with one, then `i j weight` for each edge, "
            "with nodes as numbers"
        )
    return above_edges or head


def _is_like_an_edge(line: str, above: str) -> bool:
    """Be generous, since a damaged first edge must be refused, not pass for a title."""
    numbers = list(map(is_number, _CELL.findall(line)))
    if _is_header(above):
        return any(numbers)
    return sum(numbers[:2]) == 2 or 2 * sum(numbers) > max(len(numbers), 2)


def _is_header(line: str) -> bool:
    names = [name for name in _CELL.findall(line.lower()) if not _WEIGHT_NAME.fullmatch(name)]
    names = [name for name in names if not _ID_NAME.fullmatch(name)]
    return len(names) == 2 and all(map(_END_NAME.fullmatch, names))


def _heads_pairs(line: str) -> bool:
    """Tell whether a line is `from to`, below which two numbers are an edge and not the counts."""
    return _is_header(line) and len(_CELL.findall(line)) == 2


def _edge_count(columns: list[Column]) -> int:
    return len(columns[0].values) if columns else 0


def _miscounted(source: str, counts: _Counts, columns: list[Column]) -> SpecError:
    as_edge = "give it a weight" if len(columns) == 3 else "put a header `from to` above it"
    return SpecError(
        f"{source} counts {counts.edges:,} edges, but lists {_edge_count(columns):,}; see whether "
        f"the file is whole, and correct line {counts.line} or, if that is an edge, {as_edge}"
    )


def _read_edges(source: str, file: TextIO, head: _Head) -> list[Column]:
    """Return the columns of the two ends and, if there is one, of the weights."""
    separator = find_separator(islice(_lines(source, file), head.lines, None))
    lines = islice(_lines(source, file), head.lines, None)
    reader = RowReader(source, lines, separator.replace("\t", " "), head.lines + 1)
    if not (rows := reader.sample()):
        return []
    first = rows[0]
    names = [name.strip(' "\n').lower() for name in head.header.split(separator)]
    if separator == " ":
        names = list(filter(None, names))
    names = names[: first.width] if not any(names[first.width :]) else []
    if len(names) == first.width - 1 >= 2 and _is_header(head.header):
        names = _with_row_names(source, file, rows, names)
    skipped = next(i for i, cell in enumerate(first.cells) if cell.strip())
    if len(names) == first.width > skipped + 2 and not names[skipped]:
        skipped += 1  # a data frame's row numbers
    width = first.width - skipped
    positions = _roles(names[skipped:] if len(names) == first.width else [], width)
    if not positions:
        headed = f" under {quote(head.header.strip())}" if width in (2, 3) else ""
        raise SpecError(
            f"{source}, line {first.line}: a row of {width} is no edge{headed}; "
            "write `i j weight`, or name the columns from, to and weight in a header"
        )
    table = Table(
        source,
        numbered("column ", width),
        reader.blocks(rows, skipped, first.width),
        mark=reader.mark,
        first_column_number=1 + skipped,
    )
    return read_columns(table, positions, ())[0]


def _with_row_names(source: str, file: TextIO, rows: list[Row], names: list[str]) -> list[str]:
    """R's write.table gives row names no cell in the header; but so might one leave out weights."""
    if _ROW_NAME.match(next(islice(_lines(source, file), rows[0].line - 1, None))):
        return ["", *names]
    if len(rows) > 1 and all(row.cells[0].strip() == str(n) for n, row in enumerate(rows, 1)):
        raise SpecError(
            f"{source}: the header names {len(names)} columns but the rows have one more, and the "
            "first could count rows or nodes; name each one, as id, from, to or weight"
        )
    return names


def _roles(names: list[str], width: int) -> list[int]:
    """Return the positions of the two ends and any weight, or nothing if they are unclear."""
    ends = [i for i, name in enumerate(names) if _END_NAME.fullmatch(name)]
    weights = [i for i, name in enumerate(names) if _WEIGHT_NAME.fullmatch(name)]
    used = [i for i in range(width) if not (names and _ID_NAME.fullmatch(names[i]))]
    if len(weights) == 1:
        ends = ends if len(ends) == 2 else [i for i in used if i not in weights]
        return ends + weights if len(ends) == 2 else []
    is_misplaced = len(ends) == 2 and ends != used[:2]
    return used if len(used) in (2, 3) and not is_misplaced else []


def _graph(source: str, head: _Head, columns: list[Column]) -> Graph:
    ends, listed, notes = columns[:2], _edge_count(columns), []
    most = head.counts.nodes if head.counts else MAX_NODES
    for end in ends:
        is_stray = (end.values < 1) | (end.values > most) | (end.values != np.floor(end.values))
        end.refuse(is_stray, f"is no node; count nodes from 1 to {most:,}")
    i, j = [end.values.astype(np.int32) - 1 for end in ends] or np.empty((2, 0), np.int32)
    nodes = most if head.counts else int(max(i.max(), j.max())) + 1
    if not head.counts:
        notes.append(
            f"{source} has no line `nodes edges`, and was read from line {ends[0].lines[0]} on as "
            f"{nodes:,} nodes and {listed:,} edges"
        )
    pairs = np.minimum(i, j) * nodes + np.maximum(i, j)
    if repeats := listed - np.count_nonzero(np.bincount(pairs)):
        notes.append(f"edges listed again have their weights added: {repeats:,}")
    weights = columns[2].values if len(columns) == 3 else None
    upper = np.bincount(pairs, weights, nodes * nodes).reshape(nodes, nodes)
    return graph_of(source, upper + np.triu(upper, 1).T, tuple(notes))
