"""Graph files: any way of saving one reads alike, and a damaged one is read or refused."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from saving import CASES, FORMS, NUMBERS, joined, saved

from chipsim import SpecError
from chipsim.spec.graph_file import read_graph

pytestmark = pytest.mark.filterwarnings("error")
some = settings(max_examples=200, deadline=None, database=None)

NODES = st.integers(1, 6)
SQUARE = "4 4\n1 2 3\n2 3 -1\n3 4 2.5\n4 1 1\n"
LISTED = ";from;to;weight\n0;1;2;3\n1;2;3;2,5\n"


@seed(0)
@some
@given(
    st.lists(st.tuples(NODES, NODES, NUMBERS), max_size=8),
    st.sampled_from([1, 60]),
    FORMS,
    st.booleans(),
    st.none() | st.permutations(range(3)),
    CASES,
)
def test_a_graph_reads_alike_however_it_is_saved(edges, repeats, form, has_counts, order, case):
    edges = [(1, 6, 2)] * repeats + edges
    expected = np.zeros((6, 6))
    for i, j, weight in edges:
        expected[[i - 1, j - 1], [j - 1, i - 1]] += weight * (i != j)
    rows = edges
    if order:
        rows = [[row[i] for i in order] for row in [[*map(case, ["from", "to", "weight"])], *edges]]
    with saved(form.text([(6, len(edges))] * has_counts + rows)) as path:
        assert read_graph(str(path)).weights.tolist() == expected.tolist()


@seed(0)
@some
@given(
    st.sampled_from([SQUARE, LISTED]),
    st.integers(0, len(LISTED)),
    st.integers(0, 12),
    joined(*'0129 \t,;.-e#%c"\n²٣', "from", "to", "weight") | st.text(),
)
def test_a_damaged_file_is_read_or_refused(text, at, removed, inserted):
    with saved(text[:at] + inserted + text[at + removed :]) as path:
        try:
            weights = read_graph(str(path)).weights
        except SpecError as error:
            assert str(path) in str(error)
        else:
            assert np.isfinite(weights).all() and (weights == weights.T).all()
