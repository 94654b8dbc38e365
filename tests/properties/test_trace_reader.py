"""Whatever a waveform file holds, it is read or gets one ChipsimError, and nothing is printed."""

import contextlib
import functools
import os
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from chipsim import ChipsimError
from chipsim.trace.outline import first_patterns_ns, outline
from chipsim.trace.reader import Trace
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

SIGNALS = [Signal("a.v"), Signal("controller.step", 4), Signal("a.w", 5, True), Signal("b.bit", 1)]


def some(count):
    return settings(max_examples=count, deadline=None, database=None)


@contextlib.contextmanager
def file_of(contents):
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "t").write_bytes(contents)
        yield Path(folder, "t")


@functools.cache
def whole_file(suffix):
    with tempfile.TemporaryDirectory() as folder:
        path, numbers = Path(folder, f"t{suffix}"), np.arange(40)
        recorder = Recorder(path, SIGNALS)
        recorder.add(3 * numbers, numbers % 4, numbers // 4 % 2 * np.tile([-2.5e-7, 1, -3, 1], 10))
        recorder.close(200)
        return path.read_bytes()


@contextlib.contextmanager
def printing_nothing():
    """A library in another language writes past sys.stderr."""
    kept = {stream: os.dup(stream) for stream in (1, 2)}
    with tempfile.TemporaryFile() as printed:
        try:
            for stream in kept:
                os.dup2(printed.fileno(), stream)
            yield
        finally:
            for stream, copy in kept.items():
                os.dup2(copy, stream)
                os.close(copy)
        printed.seek(0)
        assert printed.read() == b""


def read_or_refuse(contents, edits):
    damaged = bytearray(contents)
    for place, removed, inserted in edits:
        at = place % (len(damaged) + 1)
        damaged[at : at + removed] = inserted
    with file_of(damaged) as path, printing_nothing():
        try:
            trace = Trace(path)
            for times_s, values in trace.values():
                assert len(times_s) == len(values)
                assert (np.diff(times_s, prepend=0) >= 0).all()
            outline(trace, list(trace), *first_patterns_ns(trace))
        except ChipsimError as error:
            assert str(error).isprintable()


words = st.sampled_from(
    [
        *(bytes([character]) for character in b'019xzbrs#$!".-e \n'),
        *[b" $end ", b"$comment ", b"$upscope $end", b"$var event 1 ! e $end", b"9" * 20, b"nan"],
        *[b"$var wire 2000 ! w $end", b"$timescale 100 fs $end", b"\n#9223372036854775799\n"],
    ]
)
scraps = st.lists(words | st.binary(max_size=2), max_size=4).map(b"".join)
places = st.integers(0, 1023)


@seed(0)
@some(200)
@given(st.lists(st.tuples(places, st.sampled_from([0, 1, 2, 9, 999]), scraps), max_size=4))
def test_a_damaged_vcd_file_is_read_or_refused(edits):
    read_or_refuse(whole_file(".vcd"), edits)


@seed(0)
@some(15)
@example([(73, 1, b"W")], [])  # a time unit of 1e87 s
@given(
    st.lists(st.tuples(places, st.just(1), st.binary(min_size=1, max_size=1)), max_size=3),
    st.lists(st.tuples(places, st.sampled_from([0, 8, 999]), st.binary(max_size=8)), max_size=1),
)
def test_a_damaged_fst_file_is_read_or_refused(overwritten, spliced):
    pytest.importorskip("pylibfst")
    read_or_refuse(whole_file(".fst"), overwritten + spliced)


@seed(0)
@some(100)
@given(
    st.floats(allow_subnormal=False, min_value=-1e308, max_value=1e308),
    st.sampled_from(["%.16g", "%.7g", "%.25E", "%f", "%r"]),
    st.integers(-(2**53), 2**53),
    st.lists(st.text("!#$01brx~", min_size=1, max_size=12), min_size=2, max_size=2, unique=True),
    st.sampled_from([" ", "\n", "\r\n", "\t "]),
)
def test_values_are_read_as_written_with_any_codes_and_spacing(real, form, integer, codes, gap):
    text = (
        f"$timescale 1 s $end $var real 64 {codes[0]} r $end $var integer 64 {codes[1]} i $end "
        f"$enddefinitions $end #2 r{form % real} {codes[0]} b{integer % 2**64:b} {codes[1]} #3"
    )
    with file_of(text.replace(" ", gap).encode()) as path:
        trace = Trace(path)
        np.testing.assert_allclose(trace["r"], [[2], [float(form % real)]], rtol=1e-15)
        np.testing.assert_array_equal(trace["i"], [[2], [integer]])
        assert trace.extent_ns() == (2e9, 3e9)
