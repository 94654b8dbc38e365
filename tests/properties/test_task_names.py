"""Tasks that are given by name or as arrays."""

import numpy as np
import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from saving import CASES

from chipsim import SpecError
from chipsim.spec.scaling import Scaling
from chipsim.spec.task import load_task

pytestmark = pytest.mark.filterwarnings("error")
some = settings(max_examples=200, deadline=None, database=None)

VALUES = st.one_of(st.integers(-2, 4), st.floats(), st.booleans(), st.none(), st.text(max_size=2))
ARRAYS = st.one_of(
    st.lists(st.floats(-1e100, 1e100), min_size=3, max_size=3),
    st.lists(VALUES, min_size=3, max_size=3),
    st.recursive(VALUES, st.lists, max_leaves=6),
)
NAMES = st.builds(str.__add__, st.sampled_from(["", "xor", "parity:"]), st.text(max_size=4))


@seed(0)
@some
@given(
    st.sampled_from(["parity", "replication"]),
    st.integers(1, 8) | st.integers(max_value=0) | st.integers(min_value=21),
    CASES,
    st.sampled_from(["", " "]),
)
def test_a_name_gives_its_table_or_its_limit(kind, bits, case, gap):
    name = f"{gap}{case(kind)}{gap}:{gap}{bits}{gap}"
    if 1 <= bits <= 8:
        task = load_task(name)
        assert (task.name, len(np.unique(task.inputs, axis=0))) == (f"{kind}:{bits}", 2**bits)
    else:
        with pytest.raises(SpecError, match="from 1 to 20"):
            load_task(name)


@seed(0)
@some
@given(st.tuples(ARRAYS, ARRAYS) | NAMES.filter(lambda name: "/" not in name))
def test_any_name_or_arrays_give_a_sound_task_or_a_clear_error(source):
    try:
        task = load_task(source)
    except SpecError:
        return
    assert np.isfinite(task.inputs).all()
    assert (np.abs(task.targets) <= 1).all()
    assert Scaling.model_validate_json(task.scaling.model_dump_json()) == task.scaling
