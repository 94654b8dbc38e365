"""CSV files: any way of saving one reads alike, and anything else is read or refused."""

from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st
from saving import CASES, FORMS, NUMBERS, joined, saved

from chipsim import SpecError
from chipsim.spec.delimited import SAMPLE_ROWS, RowReader
from chipsim.spec.task import load_task

pytestmark = pytest.mark.filterwarnings("error")
some = settings(max_examples=150, deadline=None, database=None)


@st.composite
def tables(draw):
    """Return a header and rows; with many repeats, some rows are read in bulk."""
    inputs = draw(st.integers(1, 4))
    targets = draw(st.sampled_from([["fig", "pear", "açaí"], [0, 1], [0.5, -2, 7.25]]))
    row = st.tuples(*[NUMBERS] * inputs, st.sampled_from(targets))
    first = [(*[5 + n] * inputs, target) for n, target in enumerate(targets)]
    rows = first * draw(st.sampled_from([3, 30])) + draw(st.lists(row, max_size=5))
    return [*"abcd"[:inputs], "kind"], rows


def assert_holds(task, rows):
    clean = load_task(([row[:-1] for row in rows], [row[-1] for row in rows]))
    assert task.inputs.tolist() == clean.inputs.tolist()
    assert task.targets.tolist() == clean.targets.tolist()
    assert task.labels == clean.labels
    centres = [[scale.centre for scale in each.scaling.inputs] for each in (task, clean)]
    assert centres[0] == centres[1]


@seed(0)
@some
@given(tables(), FORMS, st.booleans(), CASES)
def test_a_table_reads_alike_however_it_is_saved(table, form, has_header, case):
    header, rows = table
    with saved(form.text([list(map(case, header))] * has_header + rows)) as path:
        assert_holds(load_task(path, "kind" if has_header else None), rows)


@seed(0)
@some
@given(tables(), FORMS, CASES, st.permutations(range(5)))
def test_test_data_may_have_its_columns_in_any_order_and_case(table, form, case, shuffled):
    header, rows = table
    with saved("\n".join(",".join(map(str, row)) for row in [header, *rows])) as path:
        scaling = load_task(path).scaling
    order = [column for column in shuffled if column < len(header)]
    moved = [
        [case(row[i]) if isinstance(row[i], str) else row[i] for i in order]
        for row in [header, *rows]
    ]
    with saved(form.text(moved)) as path:
        assert_holds(load_task(path, scaling=scaling), rows)


PLAIN = st.sampled_from(["0", "1", "2", "-3.5", "1e-320", "1e100", "true"])
SCRAPS = joined(*'012a.,;e-+_" \t\n\0#', "nan", "1e999", "\N{MINUS SIGN}", "\xa0", "\f", "٣")
CELLS = PLAIN | SCRAPS | st.text()
TEXTS = st.builds(
    lambda rows, separator: "\n".join(map(separator.join, rows)),
    st.lists(st.tuples(PLAIN, PLAIN, CELLS), max_size=6)
    | st.lists(st.lists(CELLS, max_size=4), max_size=6),
    st.sampled_from(",;\t "),
)


@seed(0)
@some
@given(TEXTS, TEXTS | st.binary(), st.sampled_from([None, "1", "a,2"]))
def test_any_file_gives_a_sound_task_or_a_clear_error(training, test, target):
    scaling = None
    for content in (training, test):
        try:
            with saved(content) as path:
                task = load_task(path, target, scaling)
        except SpecError:
            continue
        assert np.isfinite(task.inputs).all()
        assert (np.abs(task.targets) <= 1).all()
        assert len(task.inputs) == len(task.targets) > 0
        scaling = task.scaling


def outcome(path):
    try:
        task = load_task(path)
    except SpecError as error:
        return str(error)
    return task.inputs.tolist(), task.targets.tolist(), task.scaling


@seed(0)
@some
@given(
    st.sampled_from(",;\t "),
    st.sampled_from(["1", "1.5", '"1,5"']),
    st.lists(st.tuples(st.just("2") | CELLS, st.just("a") | CELLS), min_size=1, max_size=2),
)
@example(";", '"1,5"', [("-1,", "-1,")])
@example(" ", "1", [("\x0011", "a")])
def test_reading_in_bulk_agrees_with_reading_cell_by_cell(separator, number, last_rows):
    rows = [("x", "y"), *[(number, "a"), ("3", "b")] * (SAMPLE_ROWS // 2), *last_rows]
    with saved("\n".join(map(separator.join, rows))) as path:
        in_bulk = outcome(path)
        with mock.patch.object(RowReader, "_in_bulk", return_value=None):
            assert outcome(path) == in_bulk
