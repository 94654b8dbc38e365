"""Whatever an option holds, it gives a result or one message: alone, and in a command line."""

import contextlib
import functools
import io
import json
import math
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

import chipsim
from chipsim import SpecError
from chipsim.cli.main import main
from chipsim.spec import links, schedule
from chipsim.spec.board import load_board
from chipsim.spec.faults import parse_faults
from chipsim.spec.network import CONNECTIONS, Network, parse_layers
from chipsim.spec.numbers import whole_number, window_of
from chipsim.spec.rules import FAMILIES
from chipsim.spec.settings import Settings
from chipsim.studies import cluster, grid

some = settings(max_examples=60, deadline=None, database=None)
BOARDS = {name: load_board(name) for name in ("learning-chip", "cascade", "xor-boards", "software")}
one_of = st.sampled_from


def joined(*words, most=8):
    return st.lists(one_of(words), max_size=most).map("".join)


def written(template, *parts):
    return st.builds(template.format, *parts)


scraps = st.text(max_size=6) | joined(
    *"019.e-+/%@:,;= ", "e999", "9" * 40, "u", "µ", "s", "A", "V", "min", "idle", "٣", "\n"
)
numbers = st.integers(-1, 40) | st.integers() | st.floats() | one_of(["1e-999", "1e999", "-0"])
times = written("{}{}", numbers, one_of(["ns", "us", "ms", "s", "d"])) | scraps
moments = one_of(["", "@idle"]) | written("@{}", times)
neurons = one_of(["bias", "0,1", "2..4", "4..2", " 3 "]) | st.integers(0, 10)
link_texts = joined(*"0129,; ", "->", "<->", "..", "bias") | st.lists(
    written("{}{}{}", neurons, one_of(["->", " <-> "]), neurons), max_size=6
).map(";".join)
schedules = st.lists(
    written("{}:{}:{}{}", times | st.just(0), numbers, numbers, one_of(["uA", "V"])) | scraps,
    max_size=3,
).map(";".join) | written("0:{0}:{0}uA; 1us:1:1uA", st.floats(0, 2000))


@seed(0)
@some
@given(st.lists(numbers, max_size=4).map(lambda sizes: "-".join(map(str, sizes))) | scraps)
def test_layers_are_the_sizes_that_were_written_or_are_refused(text):
    with contextlib.suppress(SpecError):
        sizes = parse_layers(text)
        assert sizes == tuple(map(int, text.replace(",", "-").split("-")))
        assert min(sizes) > 0 and sum(sizes) < 4096


@seed(0)
@some
@given(link_texts, st.booleans())
def test_links_read_back_as_they_are_shown_or_are_refused(text, two_way):
    try:
        matrix = links.parse(text, 10)
    except SpecError:
        return
    assert np.array_equal(links.parse(links.show(matrix), 10), matrix)
    with contextlib.suppress(SpecError):
        assert 1 <= Network.of((2, 6, 1), text, two_way).depth <= 7


@seed(0)
@some
@given(schedules | st.lists(st.dictionaries(one_of(["time", "Gain", "noise", 1]), times | numbers)))
def test_a_schedule_reads_back_as_it_is_shown_or_is_refused(points):
    try:
        points = schedule.parse(points, "A")
    except SpecError:
        return
    assert schedule.parse(schedule.show(points, "A"), "A") == points


@seed(0)
@some
@given(
    one_of([(board, name) for board in BOARDS for name in BOARDS[board].catalogue]),
    written("{}{}{{unit}}", numbers, one_of(["", "", "u", "n", " k"]))
    | one_of(["off", "auto", "vme", "0x20000000", "batch"])
    | schedules
    | scraps,
    moments,
    st.lists(one_of(["", "all", "Mismatch", "leakage", "wiring", "x"]), max_size=2).map(",".join),
)
def test_a_setting_reads_back_as_it_is_shown_or_is_refused(knob, value, moment, without):
    board, setting = BOARDS[knob[0]], BOARDS[knob[0]].catalogue[knob[1]]
    try:
        text = value.replace("{unit}", setting.unit) + moment
        *_, last = Settings.of(board, {setting.name: text}, without).stages()
    except SpecError:
        return
    value = last.entries()[setting.name].value
    assert setting.parse(setting.show(value)) == value
    assert not isinstance(value, float) or math.isfinite(value)


parts = st.integers(0, 8) | one_of([31, 32, 63, 64, -1, 10**20])
broken = st.one_of(
    written("dead-chip:{}", one_of(["0", "1", "1_0", "0_1", "chip1", "2", "_"])),
    written("stuck-neuron:{}={}", parts, one_of(["+1", "-1", "0", "50%", "2"])),
    written("stuck-synapse:{},{}={}", parts, parts, one_of(["0", "-15", "9.5", "-10V", "16"])),
    written("open-node:{}", parts),
    written("leaky-capacitor:{},{}={}", parts, parts, one_of(["1uA", "0", "1A", "-1nA"])),
    written("stuck-line:vme.{}={}", one_of(["d0", "d7", "d8", "d15", "dtack"]), one_of("012")),
    written("stuck-line:gpib.{}={}", one_of(["dio1", "dio8", "dav", "ndac"]), one_of("012")),
)


@seed(0)
@some
@given(
    one_of(list(BOARDS)),
    broken | written("{}{}", broken.map(lambda text: text.rstrip("0123456789")), scraps | numbers),
    moments,
)
def test_a_fault_reads_back_as_it_is_shown_or_is_refused(board, text, moment):
    usual = Settings.of(BOARDS[board], {})
    try:
        (fault,) = parse_faults(text + moment, usual)
    except SpecError:
        return
    (again,) = parse_faults(str(fault), usual)
    assert again == fault._replace(value=pytest.approx(fault.value, rel=1e-5))


@seed(0)
@some
@given(st.dictionaries(one_of(["a", "A ", "b"]), scraps | numbers | st.lists(numbers | scraps)))
@example({"a": "-0"})
def test_each_varied_value_is_one_that_was_written_or_they_are_refused(vary):
    with contextlib.suppress(SpecError):
        for values, given_values in zip(grid.read_axes(vary).values(), vary.values(), strict=True):
            texts = given_values if isinstance(given_values, list) else str(given_values).split(",")
            assert list(map(str, values)) == [str(text).strip() for text in texts]


@seed(0)
@settings(some, max_examples=15)
@given(joined("tcp://", "tls://", "inproc://", "ucx://", "x", ":", "[", "]", "1", "/", " ", most=5))
def test_a_scheduler_that_cannot_be_reached_is_one_message(address):
    distributed = pytest.importorskip("distributed")

    def parse_and_give_up(address, **_):  # stands in for the whole client: no socket is made
        distributed.comm.get_address_host_port(address)
        raise OSError("not tried")

    with (
        mock.patch.object(distributed, "Client", parse_and_give_up),
        pytest.raises(SpecError, match="cannot reach"),
    ):
        next(cluster.map_on_cluster(abs, [1], address))


@functools.cache
def rig_of(board):
    return chipsim.Rig(board)


@seed(0)
@some
@given(
    one_of(["learning-chip", "cascade", "xor-boards"]),
    one_of(["chip0.", "chip1_0.", "CHIP1.", "synapses.", "neurons.", "vme.", "gpib.", "", "*."]),
    joined("w", "neuron", "out", "gain", "d", "0", "2", "31", "32", "_", *"*?[]!-., ٣", most=4),
)
def test_a_signal_that_is_listed_can_be_probed_and_any_other_name_is_refused(board, scope, name):
    rig, listed = rig_of(board), []
    with contextlib.suppress(SpecError):
        listed = rig.signals(scope + name)
    assert all(math.isfinite(rig.probe(signal)) for signal in listed[:3])
    with contextlib.suppress(SpecError):
        assert math.isfinite(rig.probe(scope + name))


@seed(0)
@some
@given(written("{}:{}", *[numbers | st.just("")] * 2) | st.lists(numbers | st.none()) | scraps)
def test_a_window_runs_between_the_ends_that_were_written_or_is_refused(text):
    with contextlib.suppress(SpecError):
        window = window_of(text, lambda end: whole_number(end, "an end"), "the patterns", "0:8")
        assert 0 <= window.start < window.stop
        ends = text.split(":") if isinstance(text, str) else text
        for end, number in zip(ends, (window.start, window.stop), strict=True):
            assert not str(end).isdecimal() or int(end) == number


# In a command line, a value is either refused or cheap to run, and a file's name is a plain one.
junk = one_of(["", " ", "x", "-1", "0", "1.5", "nan", "1e999", "9" * 30, "@", ":", ",", "\udcff"])
brief = one_of(["0", "1ns", "100ns", "20us", "1ms", "3ms"]) | junk
few = st.integers(0, 3).map(str) | junk
soon = one_of(["", "", "", "@idle", "@0", "@50us", "@2ms", "@20ms", "@1d", "@1ns", "@"])
COSTLY = ("chip.neurons", "cascade.chips", "solver.", "software.", "anneal.steps", "adc.weight")


def values_of(board, name):
    setting, entry = BOARDS[board].catalogue[name], BOARDS[board].entries.get(name)
    if setting.kind in ("choice", "address", "schedule"):
        others = ["0x30000000", "0xffff0000", "0:1;2us:2", "0:1:1uA;0:2;1us:1", "0:.1:1V;9us:1:1V"]
        return one_of([*(setting.choices or others), "off"])
    is_costly = setting.kind == "time" or name.startswith(COSTLY)
    ends = [setting.low, *([] if is_costly else [min(setting.high, 1e300)])]
    near = [entry.value, entry.value * 2] if entry and entry.value else [1, 2000]
    near = [] if name in ("anneal.duration", "chip.neurons") else near
    texts = [f"{end}{setting.unit}" for end in ends] + [setting.show(value) for value in near]
    return one_of([*texts, setting.off_word])


def assignments(board, template):
    names = [name for name in BOARDS[board].catalogue if name not in ("chip.tick", "rule.budget")]
    return one_of(names).flatmap(
        lambda name: written(name + template, *[values_of(board, name) | junk] * 2, soon)
    )


def file_names(suffix):
    stems = one_of(
        ["a", "a", "a{seed}", "{seed}{seed}", "{die}", "{", "no/a", "é\udcff", "a" * 300]
    )
    return written("{}{}", stems, one_of([suffix, suffix, suffix.upper(), ""]))


def options_of(command, board):
    machine = {
        "--layers": one_of(["2-1", "2-2-1", "2,3,1", "2-1-1-1", "2-33-1", "1-2-1", "2-2-2"]) | junk,
        "--connect": one_of([*CONNECTIONS, "0,1,bias->2..4;2,3->4", "0<->4"]) | link_texts,
        "--set": assignments(board, "={0}{2}"),
        "--without": one_of(["all", "mismatch", "leakage,adc-noise", "wiring"]) | junk,
        "--fault": written("{}{}", broken, soon),
        "--seed": few | st.just(str(2**63 - 1)),
        "--die": few | st.just(str(2**63 - 1)),
    }
    run = {
        "--rule": one_of(list(FAMILIES)) | junk,
        "--patterns": few,
        "--duration": brief,
        "--idle": st.lists(brief, min_size=1, max_size=2).map(",".join),
        "--runs": one_of(["2", "0", "-1", "x"]),
    }
    own = {
        "selftest": {},
        "train": {
            **run,
            "--trace": file_names(".vcd"),
            "--trace-patterns": written("{}:{}", few, few) | junk,
            "--trace-time": written("{}:{}", brief, brief) | junk,
            "--trace-trigger": one_of(["fault", "wrong", "bus-error", "x"]),
            "--signals": joined("*", "chip0.", "gain", "controller.step", *"[]?!,.", most=3),
            **dict.fromkeys(("--save", "--resume", "--load"), file_names(".ckpt")),
        },
        "sweep": {
            **run,
            "--vary": assignments(board, "={0}{2},{1}"),
            "--dies": few,
            "--threshold": few | one_of(["50%", "100", "101"]),
            "--csv": file_names(".csv"),
        },
        "ablate": {**run, "--dies": few},
        "export": {"--row": few, "--output": file_names(".cir"), "--duration": brief},
        "maxcut": {"--anneals": few, "--rule": run["--rule"], "--trace": file_names(".vcd")},
    }
    chosen = machine | own[command]
    if command == "maxcut":
        del chosen["--layers"], chosen["--connect"]
    flags = [*chosen, "--set", "--set", "--fault"]
    option = one_of(flags).flatmap(lambda flag: written(flag + "={}", chosen[flag]))
    return st.lists(option | st.just("--json"), max_size=4)


@st.composite
def command_lines(draw):
    command = draw(one_of(["train"] * 8 + ["sweep", "ablate", "selftest", "export", "maxcut"]))
    board = draw(one_of(list(BOARDS)))
    words = [command, f"--board={board}", *draw(options_of(command, board))]
    if command == "maxcut":
        words[1:1] = ["triangle.txt", "--anneals=1"]
    elif command != "selftest":
        words[1:1] = [draw(one_of(["xor"] * 5 + ["delayed-xor", "parity:1"])), "--patterns=2"]
    if command in ("sweep", "ablate"):
        words[2:2] = ["--dies=1", "--jobs=1", "--keep-in=kept"]
    if command == "export":
        words = ["export", "spice", *(word for word in words[1:] if word != "--json")]
    if any(word.startswith(("--trace-", "--signals")) for word in words):
        words.insert(2, "--trace=t.vcd")
    return words


@seed(0)
@settings(some, max_examples=40)
@given(command_lines())
def test_a_command_line_runs_or_gives_one_message(words):
    out, err = io.TextIOWrapper(io.BytesIO(), "utf-8"), io.StringIO()
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        contextlib.redirect_stdout(out),
        contextlib.redirect_stderr(err),
    ):
        Path("triangle.txt").write_text("3 3\n1 2 1\n2 3 1\n1 3 1\n")
        with pytest.raises(SystemExit) as end:
            main(words)
        assert not list(Path().glob(".chipsim-*"))
    assert end.value.code in (0, 1, 2, 3)
    assert err.getvalue().lower().count("error: ") >= (end.value.code > 1)
    out.seek(0)
    for line in out if "--json" in words else ():
        assert isinstance(json.loads(line, parse_constant=pytest.fail), dict)
