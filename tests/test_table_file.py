import math

import numpy as np
import pytest

from chipsim.errors import SpecError
from chipsim.spec.task import load_task

HEADER = "volts,on,kind\n"
ROWS = "-0.5,0,b\n1.5,1,a\n3.5,1,b\n"
CLEAN = HEADER + ROWS


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("tables") / "data.csv"

    def load(content, **options):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_task(path, **options)

    return load


SAVED_FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + ROWS,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": HEADER + '"-0,5",0,b\n"1,5",1,a\n"3,5",1,b\n',
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,\n \n"),
    "title": "Bench log; run 3\n\n" + CLEAN,
    "title with commas": "Log, bench, June\nRun,3,\n" + CLEAN,
    "title and no header": "Bench log\n" + ROWS,
    "no header": ROWS,
    "padding": CLEAN.replace(",", " ,\t"),
    "quotes": '"volts, DC","on","kind"\n"-0.5", "0", "b"\n"1.5",1,"a" \n3.5,1,b',
    "trailing columns": CLEAN.replace("\n", ",,\n"),
    "row names": ",volts,on,kind\n0,-0.5,0,b\n1,1.5,1,a\n2,3.5,1,b\n",
    "title in a spreadsheet's row": "Bench log,,\n,,\n" + CLEAN,
    "title, padding and semicolons": "Run 2 of 12\n" + CLEAN.replace(",", " ; "),
    "title with numbers, and spaces": "Run 2 of 12\n" + CLEAN.replace(",", " "),
    "tabs after commas": CLEAN.replace(",", ",\t"),
    "a year as the title": "2024,,\n" + CLEAN,
    "Excel's separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty columns on the left": ",,Log,,\n" + "".join(f",,{r}\n" for r in CLEAN.split()),
    "R's write.csv2": '"";"v";"on";"k"\n"1";-0,5;0;"b"\n"2";1,5;1;"a"\n"3";3,5;1;"b"\n',
    "R's write.table": '"v" "on" "k"\n"1" -0.5 0 "b"\n"2" 1.5 1 "a"\n"3" 3.5 1 "b"\n',
    "numpy's header": ("# " + CLEAN).replace(",", " "),
    "pandas without names": "0,1,2\n" + ROWS,
    "pandas with an index and one name": ",0,1,kind\n0,-0.5,0,b\n1,1.5,1,a\n2,3.5,1,b\n",
    "spelled otherwise": HEADER + "\N{MINUS SIGN}.5,FALSE,b\n+15E-1,TRUE,a\n3.50,true,b\n",
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    task, z = read(SAVED_FORMS[form]), math.sqrt(1.5)
    assert task.inputs == pytest.approx(np.array([[-z, -1], [0, 1], [z, 1]]))
    assert task.scaling.inputs[0].centre == 1.5
    assert task.targets.tolist() == [[-1, 1], [1, -1], [-1, 1]]
    assert task.labels == ("a", "b")


def test_skipping_a_title_and_finding_no_header_are_reported(read):
    assert read(CLEAN).notes == ()
    title, header = read("Bench log\n" + ROWS).notes
    assert "above line 2" in title
    assert "no header" in header


@pytest.mark.parametrize("cell", ["1.O", "NaN", "-inf", "NA", "1e999", "1_0", "#DIV/0!"])
def test_a_bad_cell_is_named_with_its_real_line_and_column(read, cell):
    with pytest.raises(SpecError) as error:
        read(f'"Two-line\ntitle"\n\n{CLEAN}\n2,{cell},a\n')
    assert f"data.csv, line 9, column 2 ('on'): '{cell}'" in str(error.value)


@pytest.mark.parametrize("marker", ["NA", "?", "-", "nan", "missing", "#N/A"])
def test_a_missing_target_does_not_turn_numbers_into_classes(read, marker):
    with pytest.raises(SpecError) as error:
        read(f"x,y\n1,{marker}\n2,0.5\n3,{marker}\n")
    assert f"line 2, column 2 ('y'): '{marker}'" in str(error.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER, "header but no rows"),
        ("1\n2\n3\n", "has one column"),
        (CLEAN.encode("utf-16"), "save it as 'CSV UTF-8'"),
        (CLEAN + "1,,a\n", r"line 5, column 2 \('on'\): the cell is empty"),
        (CLEAN + "1,0,\n", r"line 5, column 3 \('kind'\): the cell is empty"),
        (CLEAN + "1,0\n", "line 5: the table has 3 columns but this row has 2"),
        (CLEAN.replace(".", ","), "names 3 columns, but the rows below have 4"),
        (CLEAN + '1,0,"a\n2,1,b\n', "line 5, .*close its quotation mark"),
        (HEADER + "?,?,a\n" + ROWS, "line 2, column 1"),
        (HEADER + "x,y,a\n" + ROWS, "lines 1 and 2 .*header"),
        (CLEAN + "1,0,a\0\n", "line 5, .*control character"),
        ("a,1\nb,2,3\na,4,5\n", "line 1: the table has 3 columns"),
        ("Log, bench 3\n\n" + ROWS, "line 1: this header names 2 columns, .* is a title"),
        (HEADER + "V,flag,\n" + ROWS, "lines 1 and 2 could each be the header"),
        ("oops,1,a\n" + ROWS, "line 1, column 1: 'oops'"),
        ("400,410,kind\n" + ROWS * 3, "could be a header or data"),
        ("0,1,2\n0,0,0\n0,1,1\n", "counts 0, 1, 2, and could be a header or data"),
        ('x,y\n"1,250.5",0\n', "leave out its thousands separators"),
        pytest.param("1," * 10_000 + "1", "10,001 columns, but the limit", id="wide"),
        ("a,A,y\n" + ROWS, "columns 1 and 2 are both named"),
        ("x\ty\n1,250\t0\n980\t1\n", "line 2, .*decimals or thousands"),
        ("x;y\n1.250;0\n980;1\n", "line 2, .*decimals or thousands"),
        ("x;y\n0,5;0\n1.250;1\n", "line 3, .*one decimal mark"),
    ],
)
def test_a_damaged_or_ambiguous_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(SpecError, match=message):
        read(content)


def test_a_long_file_keeps_its_rows_labels_and_line_numbers(read):
    text = "x;y\n" + "".join(f"{i},5;{'ba'[i >= 15_000]}\n" for i in range(20_000))
    task = read(text)
    assert task.scaling.inputs[0].centre == 10_000
    assert task.targets.argmax(axis=1).tolist() == [1] * 15_000 + [0] * 5_000
    with pytest.raises(SpecError, match="line 20002, column 1"):
        read(text + "1.5;a\n")


def test_a_column_that_is_not_used_may_hold_anything(read):
    scaling = read(CLEAN).scaling
    rows = '1.5,1,a,"one, two\nthree"\n1.5,1,b,\n1.5,1,a,NaN\n' * 9_000
    assert (
        read("volts,on,kind,remark\n" + rows, scaling=scaling).inputs.tolist() == [[0, 1]] * 27_000
    )


def test_labels_that_differ_only_in_case_are_kept_apart_and_named(read):
    task = read("x,y\n1,fig\n2,Fig\n3,pear\n")
    assert task.labels == ("Fig", "fig", "pear")
    assert "such as 'Fig' and 'fig'" in task.notes[0]


def test_spaces_separate_cells_only_where_nothing_else_does(read):
    assert read("x,y\n1,lot 1 of 2\n2,lot 2 of 2\n").labels == ("lot 1 of 2", "lot 2 of 2")
    assert read("x y\n1,5 2,5\n3,5 4,5\n").scaling.inputs[0].centre == 2.5


def test_an_accent_makes_one_class_however_it_is_coded(read):
    assert read("x,y\n1,caf\u00e9\n2,cafe\u0301\n3,tea\n").labels == ("caf\u00e9", "tea")


def test_a_header_that_cannot_be_matched_by_name_is_reported(read):
    assert "matched by position" in read(CLEAN, scaling=read(ROWS).scaling).notes[0]


@pytest.mark.parametrize(
    "content",
    [
        "Unnamed: 0," + HEADER + "0,-0.5,0,b\n1,1.5,1,a\n2,3.5,1,b\n",
        ",," + HEADER + "p,0,-0.5,0,b\np,1,1.5,1,a\nq,0,3.5,1,b\n",
        "# Logged by bench 3\n# On a Monday, at noon\n" + CLEAN,
        "# Logged by bench 3\n# volts on kind\n" + ROWS.replace(",", " "),
        "# name: m\n# type: matrix\n# rows: 3\n# columns: 3\n" + ROWS.replace(",", " "),
        "% Made by hand\n% in the lab\n" + ROWS.replace(",", " "),
    ],
)
def test_row_names_and_remarks_are_no_data(read, content):
    task, clean = read(content), read(CLEAN)
    np.testing.assert_array_equal(task.inputs, clean.inputs)
    np.testing.assert_array_equal(task.targets, clean.targets)


@pytest.mark.parametrize("cell", ["Err:502", "#NV", "<undefined>"])
def test_another_programs_word_for_an_error_is_no_class(read, cell):
    with pytest.raises(SpecError, match=r"line 5.*missing"):
        read(f"{CLEAN}1,1,{cell}\n")


class Frame:
    """As much of a data frame as numpy and chipsim look at."""

    def __init__(self, **columns):
        self.columns, self._values = list(columns), list(columns.values())

    def __array__(self, dtype=None, copy=None):
        return np.transpose(self._values)


def test_a_frames_columns_are_matched_by_name(read):
    labels, volts, on = ["b", "a", "b"], [-0.5, 1.5, 3.5], [0, 1, 1]
    for trained in (load_task((Frame(volts=volts, on=on), labels)), read(CLEAN)):
        test = load_task((Frame(ON=on, volts=volts), labels), scaling=trained.scaling)
        np.testing.assert_array_equal(test.inputs, trained.inputs)


def test_a_column_that_a_stored_network_was_trained_on_is_no_row_names(read):
    trained = read(CLEAN)
    first, second = trained.scaling.inputs
    inputs = first.model_copy(update={"name": "Unnamed: 0"}), second
    stored = trained.scaling.model_copy(update={"inputs": inputs})
    task = read(CLEAN.replace("volts", "Unnamed: 0"), scaling=stored)
    np.testing.assert_array_equal(task.inputs, trained.inputs)
