"""Board and experiment files: any way of saving one reads alike; any other is read or refused."""

import contextlib

import pytest
from hypothesis import given, seed, settings
from hypothesis import strategies as st
from saving import CASES, joined, saved, toml

import chipsim
from chipsim import SpecError
from chipsim.spec.board import load_board
from chipsim.spec.catalogue import CATALOGUES
from chipsim.spec.experiment import KEYS

pytestmark = pytest.mark.filterwarnings("error")
some = settings(max_examples=80, deadline=None, database=None)

WORDS = ["xor", "off", "cascade", "software", "10us", "1uA", "2-2-1", "all", "f.toml", "a\0.toml"]
VALUES = st.recursive(
    st.one_of(
        st.sampled_from(WORDS),
        joined(*"019.,e-+% uµsAV\n", "e999", "9" * 40, "min"),
        joined(*"0129,; ", "->", "<->", "..", "bias"),
        st.text(max_size=5).filter(lambda text: "/" not in text),  # some values name outputs
        st.integers(),
        st.floats(),
        st.booleans(),
    ),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(
            st.sampled_from(["value", "Value", "assumed", "time", "gain", "name", "0->2"]),
            inner,
            max_size=3,
        )
    ),
    max_leaves=4,
)
NAMES = st.sampled_from(sorted({name for catalogue in CATALOGUES.values() for name in catalogue}))
LAYOUTS = st.tuples(
    st.sampled_from(["", "\ufeff", "# A title\n"]),
    st.sampled_from(["", " ", "\t"]),
    st.sampled_from(["\n", "\r\n", "\r", " \r\n\r\n"]),
)


def written(table, layout=("", " ", "\n")):
    start, gap, newline = layout
    lines = (f"{gap}{toml(key)}{gap}={gap}{toml(value)}" for key, value in table.items())
    return saved(start + newline.join(lines), "f.toml")


@seed(0)
@some
@given(LAYOUTS, CASES, st.integers(10, 999), st.sampled_from(".,"), st.sampled_from(["", " "]))
def test_a_board_reads_alike_however_it_is_saved(layout, case, tenths, mark, gap):
    capacitance = case(f"{gap}{tenths // 10}{mark}{tenths % 10}{gap}nF{gap}")
    table = {
        case("extends"): case(f"{gap}xor-boards"),
        case("machine"): case("xor-boards"),
        case("capacitor"): {case("capacitance"): {case("value"): capacitance, case("fitted"): "A"}},
        case("refresh.period"): case("off"),
    }
    with written(table, layout) as path:
        entries = load_board(path).entries
    assert entries["capacitor.capacitance"] == (float(f"{tenths}e-10"), "fitted", "A")
    assert entries["refresh.period"].value is None


@seed(0)
@settings(some, max_examples=25)
@given(LAYOUTS, CASES, st.sampled_from(["2.5us", "2,5 \u00b5s", "2.5\u03bcs", "25e-7 S"]))
def test_an_experiment_runs_alike_however_it_is_saved(layout, case, duration):
    names = {"board": "cascade", "rule": "noise-gain", "connect": "full", "without": "mismatch"}
    table = {case(key): case(name) for key, name in {"task": "xor", **names}.items()}
    table |= {case("patterns"): 2, case("settings"): {case("anneal"): {case("duration"): duration}}}
    with written(table, layout) as path:
        result = chipsim.run(path)
    clean = chipsim.train("xor", patterns=2, settings={"anneal.duration": "2500ns"}, **names)
    assert (result.weights, result.hardware_seconds) == (clean.weights, clean.hardware_seconds)


@seed(0)
@some
@given(
    st.sampled_from([*CATALOGUES, "cascade"]),
    st.dictionaries(
        NAMES | st.sampled_from(["extends", "machine", "format", "chips"]), VALUES, max_size=2
    ),
)
def test_a_board_is_read_or_refused(base, table):
    with written({"extends": base, **table}) as path, contextlib.suppress(SpecError):
        assert load_board(path).machine in CATALOGUES


@seed(0)
@some
@given(
    st.dictionaries(
        st.sampled_from(sorted(KEYS.keys() - {"patterns", "runs"})), VALUES, max_size=2
    ),
    st.dictionaries(NAMES, VALUES, max_size=1),
)
def test_an_experiment_runs_or_is_refused(table, given_settings):
    usual = {"task": "xor", "layers": "2-2-1", "patterns": 0, "settings": given_settings}
    with written(usual | table) as path, contextlib.suppress(SpecError):
        assert chipsim.run(path).patterns == 0


@seed(0)
@some
@given(st.binary(max_size=8) | joined(*'[]{}=".\n1', "task", "extends").map(str.encode))
def test_scraps_of_toml_are_refused(content):
    with saved(content, "f.toml") as path:
        for read in (load_board, chipsim.run):
            with pytest.raises(SpecError):
                read(path)
