"""Whatever type or value a public call is given, it works or raises a ChipsimError."""

import contextlib
import dataclasses
import functools
import inspect
import itertools
import math
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

import chipsim
from chipsim import ChipsimError
from chipsim.sim.request import Request
from chipsim.sim.run_options import RunOptions

some = settings(max_examples=60, deadline=None, database=None)
one_of = st.sampled_from
boards = one_of(["learning-chip", "cascade", "xor-boards", "software"])

# None of these makes a long run, or names a file outside the working folder.
atoms = one_of(
    [
        *(None, True, 0, 1, 2, -1, 0.5, 1j, math.nan, math.inf, 10**30, 10**400, ..., str),
        *("", " ", "x", "1", "a\0", "xor", "all", "1ms", "0->2", "2-2-1", "boltzmann", "a.vcd"),
        *("chip0.gain", "anneal.noise", "rule.decay_period", "open-node:3", b"x", Path("a")),
        *(np.int64(1), np.float32(0.5), np.array(1), np.zeros(0), np.arange(3), np.zeros((2, 2))),
        *(np.array(["a", "b"]), range(2), slice(1), frozenset([1])),
    ]
)
keys = one_of([0, 1, -1, 0.5, None, (0, 1), "x", "0->2", "anneal.noise", "anneal.schedule"])
values = st.recursive(
    atoms,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.tuples(inner, inner)
        | st.dictionaries(keys, inner, max_size=2)
    ),
    max_leaves=4,
)
RUN = [field.name for field in dataclasses.fields(RunOptions)]
MACHINE = [field.name for field in dataclasses.fields(Request)]


def keywords(names):
    return st.dictionaries(one_of(names), values, min_size=1, max_size=2)


@contextlib.contextmanager
def refusable():
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.suppress(ChipsimError),
    ):
        yield


@seed(0)
@some
@given(boards, st.booleans(), keywords([*MACHINE, *RUN, "plot", "runs", "speed"]))
@example("software", False, {"target": [None, []]})
def test_train_runs_or_refuses(board, traced, wrong):
    usual = {"task": "xor", "board": board, "patterns": 1, "trace": "t.vcd" if traced else None}
    with refusable():
        results = chipsim.train(**usual | wrong)
        for result in results if isinstance(results, list) else [results]:
            assert 0 <= result.percent_correct <= 100


@seed(0)
@settings(some, max_examples=30)
@given(
    one_of([chipsim.sweep, chipsim.ablate]),
    keywords([*MACHINE, *RUN, "vary", "dies", "runs", "threshold", "csv", "plot"]),
)
def test_a_study_runs_or_refuses(study, wrong):
    usual = {"task": "xor", "patterns": 1, "dies": 1, "settings": {"anneal.duration": "1us"}}
    with refusable():
        assert study(**usual | wrong, jobs=1, keep_in="kept")


@seed(0)
@some
@given(boards, keywords(list(inspect.signature(chipsim.Rig).parameters)))
def test_a_rig_is_built_or_refused(board, wrong):
    with refusable():
        assert chipsim.Rig(**{"board": board} | wrong).now == 0


USUAL_CALLS = {
    "write_weights": {"matrix": np.zeros((2, 2)), "connected": None},
    "read_weights": {},
    "clamp": {"levels": {0: 1}},
    "release": {"neurons": 0},
    "anneal": {"kind": "boltzmann"},
    "read_states": {},
    "wait": {"duration": "1us"},
    "run": {"controller": lambda driver: driver.present_inputs(0)},
    "set": {"settings": {"mismatch.synapse_gain": 0}},
    "inject": {"fault": "stuck-neuron:2=1"},
    "probe": {"signal": "controller.step"},
    "signals": {"glob": "controller.*"},
    "trace": {"path": "t.vcd", "signals": "controller.*"},
    "load": {"task": "xor", **dict.fromkeys(["target", "rule", "layers", "connect"])},
    "order": {"count": 3, "first": 0},
    "train": {"task": "xor", **dict.fromkeys(["rule", "layers", "connect", *RUN]), "patterns": 1},
    "save": {"path": "a.ckpt"},
    "score": {"task": "xor", **dict.fromkeys(["target", "rule", "layers", "connect"])},
}
calls = one_of(list(USUAL_CALLS)).flatmap(
    lambda name: st.tuples(
        st.just(name),
        st.just({}) | keywords(list(USUAL_CALLS[name])) if USUAL_CALLS[name] else st.just({}),
    )
)


@seed(0)
@some
@given(boards, st.lists(calls, min_size=1, max_size=6))
@example("software", [("write_weights", {"connected": [1, [1, 0]]})])
def test_a_rig_does_each_call_or_refuses_it_and_still_works(board, listed):
    rig = chipsim.Rig(board)
    for name, wrong in listed:
        with refusable():
            outcome = getattr(rig, name)(**USUAL_CALLS[name] | wrong)
            if name == "trace":
                with outcome:
                    rig.wait("1us")
    assert np.abs(rig.read_states()).max() <= 1


@functools.cache
def finished():
    return chipsim.train("xor", patterns=1, settings={"anneal.duration": "1us"})


@seed(0)
@settings(some, max_examples=30)
@given(
    st.dictionaries(
        one_of([*MACHINE, "links", "asked"]), values | keywords([*RUN, "load"]), max_size=2
    ),
    one_of([None, None, "seed", "links", "settings"]),
)
@example({}, "links")
@example({"asked": {0: 0.5}}, None)
@example({"links": np.zeros((2, 2))}, None)
def test_an_edited_result_is_repeated_or_refused(edits, lost):
    line = finished().as_dict() | edits
    line.pop(lost, None)
    with refusable():
        assert 0 <= chipsim.repeat(line, patterns=1).percent_correct <= 100


def test_a_result_cannot_ask_for_a_file_to_be_written(folder):
    with pytest.raises(chipsim.SpecError, match="asks for 'save'"):
        chipsim.repeat(finished().as_dict() | {"asked": {"save": "a.ckpt"}})


def plot_a_trace(**keywords):
    chipsim.train("xor", patterns=0, trace="a.vcd", signals="chip0.gain")
    with mock.patch("chipsim.views.trace_plot.save_figure"):  # drawing is slow
        return chipsim.plot_trace(**keywords)


def export(**keywords):
    return chipsim.export_spice(**{"source": finished()} | keywords)


OTHER_CALLS = {
    chipsim.maxcut: {
        **dict.fromkeys(inspect.signature(chipsim.maxcut).parameters),
        "graph": [[0, 1], [1, 0]],
        "anneals": 1,
    },
    chipsim.selftest: {**dict.fromkeys(inspect.signature(chipsim.Rig).parameters)},
    chipsim.run: {"path": "a.toml"},
    chipsim.read_trace: {"path": "a.vcd"},
    plot_a_trace: {"trace": "a.vcd", **dict.fromkeys(["output", "signals", "time"])},
    export: {"path": None, "row": 0},
}


@seed(0)
@settings(some, max_examples=30)
@given(
    one_of(list(OTHER_CALLS)).flatmap(
        lambda call: st.tuples(st.just(call), keywords(list(OTHER_CALLS[call])))
    )
)
def test_the_other_calls_work_or_refuse(case):
    call, wrong = case
    with refusable():
        assert call(**OTHER_CALLS[call] | wrong) is not None


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        ({"save": 3}, "save is 3; give a file's name"),
        ({"trace": "a\0.vcd"}, "null character"),
        ({"faults": 3}, "faults is 3; give a text, or a list"),
        ({"progress": True}, "progress is True; give a function"),
        ({"settings": ["adc.bits=8"]}, "give a dict"),
        ({"seed": []}, r"seed is \[\]; give a whole number"),
        ({"board": ""}, "unknown board ''"),
        ({"idle": itertools.count()}, "limit of 1,000,000"),
        ({"layers": range(1, 5000)}, "4,999 sizes; give fewer than 4,096"),
        ({"layers": "2-1000000-1"}, "1,000,004 neurons.*limit is 4,096"),
        ({"layers": "2-2-1", "connect": "0..999999999 -> 4"}, "neurons are 0 to 4"),
        ({"runs": 10**12}, "from 1 to 1,000,000"),
        ({"runs": 2, "seed": 2**63 - 1}, "last run's seed"),
        ({"trace": "a.vcd", "trace_patterns": itertools.count()}, "write A:B"),
    ],
)
def test_a_refusal_names_the_argument_and_the_fix(wrong, words, folder):
    with pytest.raises(chipsim.SpecError, match=words):
        chipsim.train("xor", **wrong)


def test_a_series_may_be_an_array_or_an_iterator():
    options = {"patterns": 5, "board": "xor-boards"}
    listed = chipsim.train("xor", layers=[2, 3, 1], without=["leakage"], idle=["1s"], **options)
    lazy = chipsim.train(
        "xor", layers=np.array([2, 3, 1]), without=iter(["leakage"]), idle=iter(["1s"]), **options
    )
    assert (lazy.weights, lazy.retention) == (listed.weights, listed.retention)
    assert (lazy.without, lazy.asked["idle"]) == (["leakage"], ["1s"])
