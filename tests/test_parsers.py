"""Whatever a board file, an experiment or a quantity holds, it gives a result or a SpecError."""

import contextlib
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st

import chipsim
from chipsim import SpecError, units
from chipsim.spec import links, schedule
from chipsim.spec.board import load_board
from chipsim.spec.catalogue import CATALOGUES
from chipsim.spec.experiment import KEYS, load_experiment

some = settings(max_examples=100, deadline=None, database=None)


def joined(*words):
    return st.lists(st.sampled_from(words), max_size=8).map("".join)


quantities = joined(*"019.e-+/% ", "e999", "9" * 40, "u", "µ", "s", "A", "V", "min", "٣", "\n")
link_texts = joined(*"0129,; ", "->", "<->", "..", "bias")
words = st.sampled_from(
    ["xor", "off", "cascade", "software", "10us", "1uA", "2-2-1", "all", "f.toml", "a\0.toml", ""]
)
values = st.recursive(
    st.one_of(
        words,
        quantities,
        link_texts,
        st.text(max_size=5),
        st.integers(),
        st.floats(),
        st.booleans(),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["value", "assumed", "time", "gain", "name", "0->2"]), inner, max_size=3
        )
    ),
    max_leaves=4,
)
names = st.sampled_from(sorted({name for catalogue in CATALOGUES.values() for name in catalogue}))


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f'"{key}" = {toml(item)}' for key, item in value.items()) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(toml, value))}]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


@contextlib.contextmanager
def refusable_file(content):
    if isinstance(content, dict):
        content = "\n".join(f'"{key}" = {toml(value)}' for key, value in content.items()).encode()
    with tempfile.TemporaryDirectory() as folder, contextlib.suppress(SpecError):
        path = Path(folder, "f.toml")
        path.write_bytes(content)
        yield path


@seed(0)
@some
@given(quantities | values, st.sampled_from(["", "s", "A", "V/s"]))
def test_a_quantity_is_finite_or_refused(written, unit):
    with contextlib.suppress(SpecError):
        assert units.exact(written, unit, "it").is_finite()


@seed(0)
@some
@given(
    st.sampled_from([*CATALOGUES, "cascade"]),
    st.dictionaries(
        names | st.sampled_from(["extends", "machine", "format", "chips"]), values, max_size=2
    ),
)
def test_a_board_is_read_or_refused(base, table):
    with refusable_file({"extends": base, **table}) as path:
        assert load_board(path).machine in CATALOGUES


@seed(0)
@some
@given(
    st.dictionaries(
        st.sampled_from(sorted(KEYS.keys() - {"patterns", "runs"})), values, max_size=2
    ),
    st.dictionaries(names, values, max_size=1),
)
def test_an_experiment_runs_or_is_refused(table, given_settings):
    usual = {"task": "xor", "layers": "2-2-1", "patterns": 0, "settings": given_settings}
    with refusable_file(usual | table) as path:
        assert chipsim.run(path).patterns == 0


@seed(0)
@some
@given(st.binary(max_size=20) | joined(*'[]{}=".\n1', "task", "extends").map(str.encode))
def test_scraps_of_toml_are_refused(content):
    for read in (load_board, load_experiment):
        with refusable_file(content) as path:
            pytest.fail(f"{content} was read as {read(path)}")


@seed(0)
@some
@given(link_texts | st.lists(st.tuples(st.integers(0, 9), st.integers(0, 9)).map("%d->%d".__mod__)))
def test_links_read_back_as_they_are_shown_or_are_refused(written):
    try:
        matrix = links.parse(written, 10)
    except SpecError:
        return
    assert np.array_equal(links.parse(links.show(matrix), 10), matrix)


@seed(0)
@some
@given(values | st.floats(0, 2000).map("0:{0}:{0}uA; 1us:1:1uA".format))
def test_a_schedule_reads_back_as_it_is_shown_or_is_refused(written):
    try:
        points = schedule.parse(written, "A")
    except SpecError:
        return
    assert schedule.parse(schedule.show(points, "A"), "A") == points
