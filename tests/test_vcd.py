import itertools
import re
import sys

import numpy as np
import pytest
import pywellen
from vcd import VCDWriter
from vcd.reader import TokenKind, tokenize

import chipsim
from chipsim.errors import ChipsimError, SpecError
from chipsim.trace import recorder as recorder_module
from chipsim.trace import vcd as vcd_module
from chipsim.trace import vcd_source
from chipsim.trace.reader import read_trace
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

SIGNALS = [
    Signal("chip0.neuron3"),
    Signal("gpib.dav", 1),
    Signal("chip0.w2_0", 5, signed=True),
    Signal("gpib.data.dio", 8),
]
NEURON, DAV, WEIGHT, DIO = range(4)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.vcd"


@pytest.fixture
def small_buffers(monkeypatch):
    monkeypatch.setattr(recorder_module, "_ENTRIES_A_WRITE", 8)
    monkeypatch.setattr(vcd_module, "_CHANGES_A_WRITE", 5)


def record(path, changes, end_ns, signals=SIGNALS):
    recorder = Recorder(path, signals)
    for change in changes:
        recorder.add(*np.array([change]).T)
    return recorder.close(end_ns)


def seen_by_wellen(path):
    return {v.full_name: list(v.signal) for v in pywellen.Waveform(str(path)).all_vars()}


def tokens(path):
    with path.open("rb") as file:
        return list(tokenize(file))


def stamps(path):
    return [token.data for token in tokens(path) if token.kind is TokenKind.CHANGE_TIME]


def random_changes(count, seed=0):
    """Sorted by time only, with many repeats of time, id and value."""
    rng = np.random.default_rng(seed)
    times_ns = np.sort(rng.integers(0, count // 3, count))
    return times_ns, rng.integers(0, 4, count), rng.integers(0, 2, count).astype(float)


def test_an_independent_reader_finds_names_and_values(path):
    changes = [(9, DIO, 200), (5, NEURON, 2.5), (7, DAV, 1), (5, WEIGHT, -3), (9, NEURON, 1.2e-4)]
    summary = record(path, changes, 20)
    assert seen_by_wellen(path) == {
        "chip0.neuron3": [(5, 2.5), (9, 1.2e-4)],
        "chip0.w2_0": [(5, 0b11101)],
        "gpib.dav": [(5, "x"), (7, 1)],
        "gpib.data.dio": [(5, "xxxxxxxx"), (9, 200)],
    }
    assert summary[:6] == (str(path), 4, 5, 5, 20, path.stat().st_size)


def test_the_file_follows_the_grammar(path):
    record(path, [(5, DAV, 1), (7, NEURON, 1)], 9)
    found = tokens(path)
    assert " ".join(token.kind.name for token in found) == (
        "VERSION TIMESCALE SCOPE VAR VAR UPSCOPE SCOPE VAR SCOPE VAR UPSCOPE UPSCOPE "
        "ENDDEFINITIONS CHANGE_TIME DUMPVARS CHANGE_SCALAR CHANGE_VECTOR CHANGE_VECTOR END "
        "CHANGE_TIME CHANGE_REAL CHANGE_TIME"
    )
    assert str(found[1].data) == "1 ns"
    declared = [(t.data.type_.value, t.data.size) for t in found if t.kind is TokenKind.VAR]
    assert declared == [("real", 64), ("integer", 5), ("wire", 1), ("wire", 8)]


def test_the_last_value_added_wins_and_repeats_are_dropped(path):
    changes = [(0, DAV, 1), (0, DAV, 0), (3, DAV, 1), (3, DAV, 0), (4, DAV, 0), (6, DAV, 1)]
    assert record(path, changes, 8).changes == 2
    assert seen_by_wellen(path)["gpib.dav"] == [(0, 0), (6, 1)]
    assert stamps(path) == [0, 6, 8]


def test_closing_keeps_the_last_moment_and_drops_what_is_later(path):
    year_ns = 365 * 86_400 * 10**9
    recorder = Recorder(path, SIGNALS)
    recorder.add(np.array([year_ns + 2, year_ns + 1, 0]), np.full(3, DIO), np.array([3, 2, 1]))
    recorder.close(year_ns + 1)
    assert seen_by_wellen(path)["gpib.data.dio"] == [(0, 1), (year_ns + 1, 2)]
    assert stamps(path) == [0, year_ns + 1]


def test_a_trace_without_changes_is_readable(path):
    assert record(path, [], 40)[2:5] == (0, 40, 40)
    assert seen_by_wellen(path)["gpib.dav"] == [(40, "x")]
    assert read_trace(path)["chip0.neuron3"][0].size == 0


def test_reals_keep_seven_digits_at_every_size(path):
    rng = np.random.default_rng(0)
    tens = 10.0 ** np.arange(-307, 308)
    edges = [0, 3e-11, 9.9999996, 9999999.6, 5e-324, sys.float_info.max, np.inf, -np.inf, np.nan]
    spread = rng.normal(size=5000) * 10.0 ** rng.integers(-12, 12, 5000)
    values = np.concatenate([edges, tens, np.nextafter(tens, 0), -tens * np.pi, spread])
    recorder = Recorder(path, SIGNALS)
    recorder.add(np.arange(len(values)), np.full(len(values), NEURON), values)
    recorder.close(len(values))
    written = [token.data.value for token in tokens(path) if token.kind is TokenKind.CHANGE_REAL]
    np.testing.assert_array_equal(written, [float(f"{value:.7g}") for value in values])


@pytest.mark.parametrize(
    ("signal", "value"), [(DAV, -1), (DAV, 0.5), (DIO, 256), (WEIGHT, 16), (WEIGHT, np.nan)]
)
def test_a_value_that_does_not_fit_is_unknown_and_never_wrapped(path, signal, value):
    record(path, [(0, signal, 1), (1, signal, value)], 2)
    np.testing.assert_array_equal(read_trace(path)[SIGNALS[signal].name][1], [1, np.nan])


@pytest.mark.parametrize("seed", range(5))
def test_batching_does_not_change_the_bytes(path, small_buffers, seed):
    times_ns, ids, values = random_changes(900, seed)
    whole = Recorder(path, SIGNALS)
    whole.add(times_ns, ids, values)
    summary, expected = whole.close(280), path.read_bytes()

    pieces = Recorder(path, SIGNALS)
    ahead = ids == DAV
    pieces.add(times_ns[ahead], ids[ahead], values[ahead])
    cuts = np.sort(np.random.default_rng(seed).integers(0, 600, 60))
    for part in np.split(np.flatnonzero(~ahead), cuts):
        pieces.flush(min(times_ns[part], default=0))
        part = part[np.argsort(-times_ns[part], kind="stable")]
        batch = times_ns[part], ids[part].astype(np.int32), values[part]
        pieces.add(*batch)
        for column in batch:
            column[:] = 0  # sources reuse their buffers
    assert pieces.close(280) == summary
    assert path.read_bytes() == expected


def test_flushed_changes_reach_the_disk_before_closing(tmp_path, path):
    recorder = Recorder(path, SIGNALS)
    recorder.add(*random_changes(100_000))
    recorder.flush(10**6)
    on_disk = sum(file.stat().st_size for file in tmp_path.iterdir())
    assert on_disk > 0.9 * recorder.close(10**6).size_bytes


def test_a_hundred_thousand_signals_stay_apart(path):
    numbers = np.arange(100_000)
    recorder = Recorder(path, [Signal(f"chip{n % 100}.w{n}") for n in numbers])
    recorder.add(numbers % 2, numbers, numbers)
    recorder.close(2)
    trace = read_trace(path)
    assert len(trace) == 100_000
    for n in [0, 93, 94, 8929, 8930, *range(1, 100_000, 4999), 99_999]:
        assert list(trace[f"chip{n % 100}.w{n}"][1]) == [n]


def interrupt_at(moment):
    """Return a trace function that raises at the given bytecode of the tracing modules."""
    moments = itertools.count()

    def tracer(frame, event, argument):
        if not frame.f_globals.get("__name__", "").startswith("chipsim.trace"):
            return None
        frame.f_trace_opcodes = True
        if next(moments) == moment:
            raise KeyboardInterrupt
        return tracer

    return tracer


def test_an_interrupt_at_any_moment_loses_at_most_the_batch_being_added(path, small_buffers):
    batches = [
        (np.arange(24).repeat(2)[part], np.tile([NEURON, DIO], 24)[part], np.arange(48.0)[part])
        for part in (slice(0, 24), slice(24, 48))
    ]
    whole_files = []
    for count in range(3):
        recorder = Recorder(path, SIGNALS)
        for batch in batches[:count]:
            recorder.add(*batch)
        recorder.close(30)
        whole_files.append(path.read_bytes())

    earlier_tracer = sys.gettrace()
    for moment in itertools.count():
        recorder, added = Recorder(path, SIGNALS), 0
        sys.settrace(interrupt_at(moment))
        try:
            for batch in batches:
                recorder.add(*batch)
                added += 1
                recorder.flush(batch[0][-1])
            break
        except KeyboardInterrupt:
            pass
        finally:
            sys.settrace(earlier_tracer)
            recorder.close(30)
        assert path.read_bytes() in whole_files[added : added + 2]
    assert moment > 100


def test_a_write_that_fails_gives_one_message_and_keeps_the_earlier_trace(tmp_path, path):
    resource = pytest.importorskip("resource")
    path.write_text("earlier")
    recorder = Recorder(path, SIGNALS)
    recorder.add(*random_changes(50_000))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(ChipsimError, match=r"cannot write .*run\.vcd: File too large") as first:
            recorder.flush(10**6)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    with pytest.raises(ChipsimError) as second:
        recorder.close(10**6)
    assert second.value is first.value
    assert path.read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("name", "message"), [("run.txt", r"end the name with \.vcd"), ("no/run.vcd", "no folder")]
)
def test_a_bad_trace_path_is_refused_at_once(tmp_path, name, message):
    with pytest.raises(SpecError, match=message):
        Recorder(tmp_path / name, SIGNALS)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("time_ns", "signal"), [(9, DAV), (10, 4), (10, -1)])
def test_a_late_change_or_an_unknown_id_is_refused(path, time_ns, signal):
    recorder = Recorder(path, SIGNALS)
    recorder.flush(10)
    with pytest.raises(ValueError, match=r"before 10 ns|0 to 3"):
        recorder.add(np.array([time_ns]), np.array([signal]), np.ones(1))
    assert recorder.close(10).changes == 0


def test_reading_gives_seconds_and_signed_values(path):
    changes = [(0, WEIGHT, -16), (300, WEIGHT, 15), (700, WEIGHT, -1), (700, DIO, 255)]
    record(path, changes, 1000)
    trace = read_trace(path)
    assert set(trace) == {signal.name for signal in SIGNALS}
    assert [list(column) for column in trace["chip0.w2_0"]] == [[0, 3e-7, 7e-7], [-16, 15, -1]]
    assert [list(column) for column in trace["gpib.data.dio"]] == [[7e-7], [255]]


@pytest.mark.parametrize("board", ["learning-chip", "xor-boards"])
def test_a_runs_trace_reads_as_it_does_in_pywellen(path, board, monkeypatch):
    monkeypatch.setattr(vcd_source, "_BYTES_A_SCAN", 10_000)
    chipsim.train("xor", board=board, patterns=2, trace=path)
    trace, expected = read_trace(path), seen_by_wellen(path)
    assert list(trace) == list(expected)
    for name, (times_s, values) in trace.items():
        known = [change for change in expected[name] if not isinstance(change[1], str)]
        if trace.signal(name).signed:
            values = values % 2 ** trace.signal(name).bits
        assert list(zip(np.rint(times_s * 1e9), values, strict=True)) == known


def test_another_tools_file_is_read_with_its_aliases_events_and_pauses(path):
    with path.open("w") as file, VCDWriter(file, timescale="10 ps", comment="#5 1!") as writer:
        bus = writer.register_var("top.cpu", "bus", "wire", size=4, init=9)
        writer.register_alias("top", "same", bus)
        pulse = writer.register_var("top", "pulse", "event")
        count = writer.register_var("top", "count", "integer", size=32, init=-2)
        writer.change(pulse, 100, True)
        writer.change(pulse, 200, True)
        writer.change(bus, 200, "1z00")
        writer.dump_off(300)
        writer.change(bus, 400, 3)
        writer.change(count, 400, 7)
        writer.dump_on(500)
    trace = read_trace(path)
    for name in ("top.cpu.bus", "top.same"):
        np.testing.assert_array_equal(trace[name], [[0, 2e-9, 5e-9], [9, np.nan, 3]])
    np.testing.assert_array_equal(trace["top.count"], [[0, 3e-9, 5e-9], [-2, np.nan, 7]])
    assert trace["top.pulse"][0].tolist() == [1e-9, 2e-9]


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("#2", "goes back in time"),
        ("#4.5", "is no whole time"),
        ("b102 !", "is no value that its variable can hold"),
        ("b11111 !", "is no value that its variable can hold"),
        ("1?", "is for an identifier code that no"),
        ("b1", "is cut short"),
        ("?", "is no time, value or keyword"),
    ],
)
def test_a_bad_line_is_named_with_its_number(path, line, problem):
    path.write_text(f"$timescale 1ns $end $var wire 4 ! a $end $enddefinitions $end\n#3\n{line}\n")
    with pytest.raises(SpecError, match=re.escape(f"on line 3, {line!r} {problem}")):
        read_trace(path)["a"]


def test_a_trace_that_is_replaced_while_open_is_not_misread(path):
    record(path, [(0, DAV, 1)], 1)
    trace = read_trace(path)
    record(path, [(0, 0, 1)], 1, SIGNALS[1:])
    with pytest.raises(SpecError, match="has changed since it was opened"):
        trace["gpib.dav"]


def test_reading_follows_the_timescale_of_the_file(path):
    body = "$var wire 1 ! a $end $enddefinitions $end\n#3\n1!\n"
    path.write_text(f"$timescale 10 us $end {body}")
    assert list(read_trace(path)["a"][0]) == [3e-5]
    path.write_text(body)
    with pytest.raises(SpecError, match="no time unit"):
        read_trace(path)


def test_an_unknown_signal_is_a_key_error_with_the_nearest_name(path):
    record(path, [], 1)
    trace = read_trace(path)
    with pytest.raises(SpecError, match=r"^unknown signal 'gpib.dva'; did you mean 'gpib.dav'"):
        trace["gpib.dva"]
    assert trace.get("gpib.dva") is None


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: path.unlink(),
        lambda path: path.write_text("not a waveform"),
        lambda path: path.write_text(path.read_text()[:100]),
        lambda path: path.write_text(path.read_text() + "nonsense\n"),
        lambda path: path.write_text(path.read_text() + "rzz !\n"),
    ],
)
def test_an_unreadable_trace_gets_one_message(path, damage):
    record(path, [(0, DAV, 1)], 1)
    damage(path)
    with pytest.raises(SpecError, match=r"cannot read the trace .*run\.vcd: [^\n]+$"):
        read_trace(path)["gpib.dav"]


def test_slices_of_a_bus_stay_apart_and_an_alias_keeps_its_own_sign(tmp_path):
    (tmp_path / "other.vcd").write_text(
        "$timescale 1ns $end $var wire 4 ! m [3:0] $end $var wire 4 % m [7:4] $end "
        "$var integer 4 ! n [3:0] $end $enddefinitions $end #0 b1111 ! b10 % #1"
    )
    trace = chipsim.read_trace(tmp_path / "other.vcd")
    assert {name: trace[name][1][0] for name in trace} == {"m[3:0]": 15, "m[7:4]": 2, "n": -1}
