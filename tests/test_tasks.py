import itertools
import math

import numpy as np
import pytest

from chipsim.errors import SpecError
from chipsim.spec import table
from chipsim.spec.scaling import Scaling
from chipsim.spec.task import load_task

FRUIT = "mass,ripe,kind\n1,0,pear\n2,1,apple\n6,1,fig\n"


@pytest.fixture
def save(tmp_path):
    def write(text):
        path = tmp_path / "data.csv"
        path.write_text(text)
        return path

    return write


def targets_of(values, **options):
    return load_task((range(len(values)), values), **options).targets.tolist()


def test_xor_is_on_when_its_inputs_differ():
    task = load_task("xor")
    assert task.inputs.tolist() == [[-1, -1], [-1, 1], [1, -1], [1, 1]]
    assert task.targets.tolist() == [[-1], [1], [1], [-1]]
    assert (task.name, task.kind, task.labels) == ("xor", "xor", None)


@pytest.mark.parametrize("bits", [1, 3, 6])
def test_parity_and_replication_hold_every_pattern(bits):
    rows = [list(row) for row in itertools.product([-1, 1], repeat=bits)]
    parity, replication = load_task(f"Parity:{bits}"), load_task(f"replication:{bits}")
    assert parity.name == f"parity:{bits}"
    assert parity.inputs.tolist() == replication.targets.tolist() == rows
    assert parity.targets.tolist() == [[1 if row.count(1) % 2 else -1] for row in rows]
    assert parity.digital.all()


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("parity:21", "1 to 20, not '21'"),
        ("replication:0", "1 to 20, not '0'"),
        ("parity:2.5", "whole number"),
        ("parity", "try parity:4"),
        ("partiy:6", "did you mean 'parity:6'"),
        ("xnor", "did you mean 'xor'"),
        ("absent.csv", "cannot read absent.csv"),
        (".", "not a regular file"),
        (7, "not a task"),
        (([[1, 2], [3]], [0, 1]), "inputs is not a rectangular array"),
        (([1, 2, 3], [0, 1]), "3 rows but targets has 2"),
        (([], []), r"shape \(0,\)"),
        (([[1, 2], [3, math.nan]], [0, 1]), r"inputs\[1, 1\]: 'nan'"),
        (([1, 2], [0, math.inf]), r"targets\[1, 0\]: 'inf'"),
        (([1, 2, 3], ["a", "b", None]), r"targets\[2, 0\]: the cell is empty"),
        (([1, 1e300], [0, 1]), "beyond the limit"),
        ((np.ma.masked_equal([1, 2], 2), [0, 1]), "masked"),
        (([1, 2], ["a", "a"]), "2 to 1,000 classes"),
        ((range(1001), [f"c{i}" for i in range(1001)]), "limit of 1,000"),
        ((np.zeros((1, 10_000)), [1]), "limit is 10,000"),
        (([1, 2], [["a", 1], ["b", 0]]), "one target only"),
    ],
)
def test_a_bad_task_is_refused_with_its_cause(source, message):
    with pytest.raises(SpecError, match=message):
        load_task(source)


def test_one_hot_outputs_count_towards_the_size_limit(monkeypatch):
    monkeypatch.setattr(table, "MAX_CELLS", 19)
    with pytest.raises(SpecError, match="4 rows of 5 inputs and outputs"):
        targets_of(list("abcd"))


def test_inputs_are_digital_constant_or_standard_scores():
    task = load_task(([[3, 0.1, 1], [8, 0.1, 2], [3, 0.1, 3]], [0, 1, 0]))
    z = math.sqrt(1.5)
    assert task.inputs == pytest.approx(np.array([[-1, 0, -z], [1, 0, 0], [-1, 0, z]]))
    assert task.digital.tolist() == [True, False, False]
    assert task.inputs.dtype == task.targets.dtype == np.float32
    assert task.inputs.flags.c_contiguous


def test_an_outlier_is_not_clipped():
    scaling = load_task(([1, 2, 3], [0, 1, 0])).scaling
    far = load_task(([102], [1]), scaling=scaling)
    assert far.inputs[0, 0] == pytest.approx(100 * math.sqrt(1.5))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([7, 3], [[1], [-1]]),
        ([True, False], [[1], [-1]]),
        ([0, 0.5, 2], [[-1], [-0.5], [1]]),
        (["b", "a"], [[-1, 1], [1, -1]]),
        (["1_2", "12_0"], [[-1, 1], [1, -1]]),
        ([[0, 1, -1], [0, 1, -1]], [[-1, 1, -1], [-1, 1, -1]]),
        ([[0, 0], [1, 1], [2, 0]], [[-1, -1], [0, 1], [1, -1]]),
    ],
)
def test_targets_span_minus_one_to_one(values, expected):
    assert targets_of(values) == expected


def test_a_few_whole_numbers_are_classes_in_numeric_order():
    task = load_task(([1, 2, 3], [10, 2, 9]))
    assert task.labels == ("2", "9", "10")
    assert task.targets.argmax(axis=1).tolist() == [2, 0, 1]
    assert task.notes == ("whole numbers in 'y1' were read as 3 classes",)
    assert load_task((range(33), range(33))).labels is None


@pytest.mark.parametrize(("constant", "off"), [(0, 0), (1, 0), (1, -1), (-1, -1)])
def test_a_constant_target_keeps_its_meaning_in_test_data(constant, off):
    scaling = load_task(([1, 2], [constant, constant])).scaling
    assert targets_of([off, 1], scaling=scaling) == [[-1], [1]]


def test_arrays_give_the_same_task_as_a_file(save):
    file = load_task(save(FRUIT))
    arrays = load_task(([[1, False], [2, True], [6, True]], ["pear", "apple", "fig"]))
    assert arrays.labels == file.labels == ("apple", "fig", "pear")
    assert arrays.inputs.tolist() == file.inputs.tolist()
    assert arrays.targets.tolist() == file.targets.tolist()


@pytest.mark.parametrize("target", ["c,A", ["C", "a"], "3, 1"])
def test_targets_are_picked_by_name_or_number(save, target):
    task = load_task(save("a,b,c\n0,0,1\n1,1,0\n"), target)
    assert task.targets.tolist() == [[1, -1], [-1, 1]]
    assert task.inputs.tolist() == [[-1], [1]]


def test_a_bad_target_option_is_refused(save):
    path = save(FRUIT)
    with pytest.raises(SpecError, match="did you mean 'kind'"):
        load_task(path, "kinds")
    with pytest.raises(SpecError, match="leave one as an input"):
        load_task(path, "mass,ripe,kind")
    with pytest.raises(SpecError, match="--target picks columns"):
        load_task("xor", "y1")
    with pytest.raises(SpecError, match="target in training was 'kind'"):
        load_task(path, "ripe", load_task(path).scaling)


@pytest.mark.parametrize("text", ["KIND,id,Ripe,mass\nFig,x,1,3\n", "3,1,fig\n"])
def test_a_test_file_is_scaled_by_the_stored_training_scaling(save, text):
    stored = load_task(save(FRUIT)).scaling.model_dump_json()
    task = load_task(save(text), scaling=Scaling.model_validate_json(stored))
    assert task.inputs.tolist() == [[0, 1]]
    assert task.targets.tolist() == [[-1, 1, -1]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("mass,ripe,kind\n1,0,fig\n1,0,plum\n", r"line 3, .*'plum' was never seen in training"),
        ("mass,kind\n1,fig\n", "no column 'ripe'"),
        ("1,fig\n", "has 2 columns, but the training set had 2 input and 1 target"),
    ],
)
def test_a_test_file_that_does_not_fit_is_refused(save, text, message):
    scaling = load_task(save(FRUIT)).scaling
    with pytest.raises(SpecError, match=message):
        load_task(save(text), scaling=scaling)


def test_test_values_that_had_to_be_moved_are_reported():
    scaling = load_task(([0, 1, 1], [0, 0.5, 1])).scaling
    task = load_task(([0.9], [3]), scaling=scaling)
    assert (task.inputs.tolist(), task.targets.tolist()) == ([[1]], [[1]])
    assert ["nearer" in note for note in task.notes] == [True, True]


def test_a_built_in_task_tests_a_training_set_of_its_shape():
    xor = load_task("xor")
    assert load_task("parity:2", scaling=xor.scaling).targets.tolist() == xor.targets.tolist()
    with pytest.raises(SpecError, match="parity:3 has 3 input"):
        load_task("parity:3", scaling=xor.scaling)
    with pytest.raises(SpecError, match="already scaled"):
        load_task(load_task("parity:3"), scaling=xor.scaling)


def test_two_classes_can_share_one_output():
    task = load_task(([1, 2, 3], ["yes", "no", "yes"]))
    single = task.with_outputs(1)
    assert (single.targets.tolist(), single.labels) == ([[1], [-1], [1]], None)
    assert targets_of(["no", "yes"], scaling=single.scaling) == [[-1], [1]]
    assert task.with_outputs(2) is task.with_outputs(3) is task
