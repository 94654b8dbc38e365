"""A checkpoint or a sweep's journal that was damaged or edited gives a result or one message."""

import contextlib
import functools
import io
import json
import math
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

import chipsim
from chipsim import BusError, ChipsimError, SpecError
from chipsim.studies.journal import Journal
from chipsim.studies.template import Job, Variant

some = settings(max_examples=40, deadline=None, database=None)
one_of = st.sampled_from
HEADER = "chipsim.json"
FAST = {"anneal.duration": "1us", "generator.burst": 8}
MACHINES = {
    "chip": {"settings": FAST | {"anneal.final_gain": "2@1s"}, "faults": "open-node:3@1s"},
    "cascade": {"layers": "2-33-1", "settings": FAST, "faults": "stuck-neuron:3=1"},
    "nudged chip": {"board": "learning-chip", "rule": "weight-perturbation"},
    "boards": {"board": "xor-boards", "layers": "2-1", "connect": "0,1,bias->2"},
    "annealed boards": {"board": "xor-boards", "rule": "boltzmann"},
    "simulator": {"board": "software"},
    "gradient": {"rule": "backprop"},
}
machines = one_of(list(MACHINES))


@contextlib.contextmanager
def temporary_file():
    with tempfile.TemporaryDirectory() as folder:
        yield Path(folder, "a.ckpt")


@functools.cache
def saved(machine):
    with temporary_file() as path:
        result = chipsim.train("xor", patterns=3, save=path, **MACHINES[machine])
        return path.read_bytes(), result.weights


def members_of(machine):
    with zipfile.ZipFile(io.BytesIO(saved(machine)[0])) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def go_on(members, how="resume"):
    with temporary_file() as path:
        with zipfile.ZipFile(path, "w") as archive:
            for name, data in members.items():
                archive.writestr(name, data)
        return chipsim.train("xor", patterns=4, **{how: path})


def spliced(data, splices):
    for share, length, new in splices:
        at = int(share * len(data))
        data = data[:at] + new + data[at + (len(new) if length is None else length) :]
    return data


shares = st.floats(0, 1) | st.integers(0, 9999).map(lambda place: place / 10_000)
splices = st.lists(
    st.tuples(shares, one_of([None, None, 0, 1, 10**6]), st.binary(max_size=4)),
    min_size=1,
    max_size=3,
)


@seed(0)
@some
@given(machines, splices)
def test_a_damaged_checkpoint_reads_as_it_was_saved_or_is_refused(machine, damage):
    data, weights = saved(machine)
    with temporary_file() as path, contextlib.suppress(SpecError):
        path.write_bytes(spliced(data, damage))
        assert chipsim.train("xor", resume=path, patterns=3).weights == weights


def places_in(value, path=()):
    pairs = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in pairs:
        yield (*path, key)
        if isinstance(inner, dict | list):
            yield from places_in(inner, (*path, key))


def edited(header, place, value):
    holder = functools.reduce(lambda outer, key: outer[key], place[:-1], header)
    if value is ...:
        del holder[place[-1]]
    else:
        holder[place[-1]] = value
    return json.dumps(header)


# None of these is a valid time or count that would make a long run.
json_values = one_of(
    [
        *(..., None, True, 0, 1, 2, -1, 0.5, 10**30, 10**400, math.nan, math.inf, [], {}),
        *("", "x", "off", "vme", "software", "xor-boards", "backprop", "boltzmann", "elman"),
        *("dead-chip", "stuck-line", "anneal.noise", "chip.tick", "delayed-xor", "listed"),
        *([0], [2, 1], [2, 10**6, 1], ["x"], ["0->2"], [[[0, 0], None]], {"adc.bits": 8}),
    ]
)


@seed(0)
@settings(some, max_examples=60)
@given(machines, st.integers(0, 99), st.integers(0, 999), json_values, one_of(["resume", "load"]))
def test_an_edited_header_runs_or_is_refused(machine, field, inside, value, how):
    members = members_of(machine)
    header = json.loads(members[HEADER])
    name = [*header, *["board_entries"] * 10, "faults", "network"][field % (len(header) + 12)]
    places = list(places_in({name: header[name]}))
    members[HEADER] = edited(header, places[inside % len(places)], value)
    with contextlib.suppress(ChipsimError):
        assert 0 <= go_on(members, how).percent_correct <= 100


def with_number(members, name, number):
    array, file = np.load(io.BytesIO(members[name])), io.BytesIO()
    np.save(file, np.full(array.shape, number).astype(array.dtype))
    return members | {name: file.getvalue()}


@seed(0)
@settings(some, max_examples=60)
@given(machines, st.integers(0, 999), one_of([-(2**63), -2, -1, 0, 1, 7, 257, 70_000, 2**63 - 1]))
def test_an_edited_index_or_count_runs_or_is_refused(machine, place, number):
    members = members_of(machine)
    whole = [name for name, data in members.items() if b"'descr': '<i8'" in data[:40]]
    with contextlib.suppress(ChipsimError):
        go_on(with_number(members, whole[place % len(whole)], number))


@seed(0)
@some
@given(
    one_of(["|O", "<U1", "<c16", "|b1", "<f8", ">i2", "x", "|V0", [("a", "<f8")]]),
    one_of([(6, 6), (36,), (), (-1, 6), (10**6, 10**6), (10**30,), "x"]),
    st.just([]) | splices,
)
def test_an_array_that_is_not_what_it_claims_is_refused(kind, shape, damage):
    claim = repr({"descr": kind, "fortran_order": False, "shape": shape}).encode()
    claim = spliced(claim, damage)
    array = b"\x93NUMPY\1\0" + len(claim).to_bytes(2, "little") + claim + bytes(8 * 36)
    with contextlib.suppress(SpecError):
        assert go_on(members_of("gradient") | {"weights.npy": array}, "load").patterns == 4


@pytest.mark.parametrize(
    ("place", "value", "words"),
    [
        (("network", "layers"), [2, 10**6, 1], "limit is 4,096"),
        (("board_entries", "chip.neurons", 0), 10**6, "chip.neurons is 1000000"),
        (("board_entries", "noise.bits"), ..., "lacks noise.bits"),
        (("defaults", "rule.budget"), ..., "rule.budget"),
        (("changes", 0, 0), 5, "cannot change at 5 ns"),
        (("faults", 0, 1), [99], "names no neuron"),
        (("seed",), -1, "seed: Input should be greater"),
    ],
)
def test_a_refused_header_names_the_field(place, value, words):
    members = members_of("chip")
    with pytest.raises(SpecError, match=words):
        go_on(members | {HEADER: edited(json.loads(members[HEADER]), place, value)})


@pytest.mark.parametrize(
    ("machine", "name"),
    [
        ("chip", "hardware.generator.channels"),
        ("cascade", "hardware.array.blocks.source"),
        ("cascade", "hardware.array.cores.echo"),
        ("boards", "hardware.circuit.queue.hold"),
        ("simulator", "driver.cores.first_output"),
        ("gradient", "controller.rule.answers.seen"),
    ],
)
def test_a_number_past_its_array_or_its_register_is_refused(machine, name):
    with pytest.raises(SpecError, match=f"{name} is out of range"):
        go_on(with_number(members_of(machine), f"state/{name}.npy", 70_000))


ON_CHIPS = ["stuck-line:{line}=0", "stuck-line:{line}=1", "dead-chip:0"]
steps = st.one_of(
    st.tuples(st.just("train"), st.integers(0, 20)),
    st.tuples(st.just("wait"), one_of(["100ns", "1ms", "1s"])),
    st.tuples(st.just("inject"), one_of([*ON_CHIPS, "stuck-neuron:2=33.3%", "open-node:2@1s"])),
    st.tuples(
        st.just("set"),
        one_of(
            [
                *({"refresh.period": text} for text in ("off", "20ms", "1s@1ms", "off@idle")),
                *({"noise.clock": "200ns"}, {"solver.steps": 2}, {"adc.conversion_time": "1us"}),
                *({"rule.learning_rate": 0.1}, {"bus.latency": "5us@1s"}),
            ]
        ),
    ),
    st.tuples(one_of(["anneal", "release", "selftest", "read_states"])),
)


@seed(0)
@settings(some, max_examples=20)
@given(machines, st.integers(0, 15), st.lists(steps, max_size=5))
def test_whatever_a_rig_has_done_its_checkpoint_opens(machine, bit, listed):
    rig = chipsim.train("xor", patterns=1, **MACHINES[machine]).rig
    line = f"vme.d{bit}" if machine == "cascade" else f"gpib.dio{bit % 8 + 1}"
    for call, *words in listed:
        with contextlib.suppress(ChipsimError):
            if call == "train":
                rig.train("xor", patterns=words[0])
            else:
                getattr(rig, call)(*([words[0].format(line=line)] if call == "inject" else words))
    has_idle = any(change.at_ns is None for change in rig.machine.settings.changes)
    with temporary_file() as path, contextlib.suppress(BusError):
        rig.save(path)
        patterns, idle = rig.machine.patterns, "1ms" if has_idle else None
        assert chipsim.train("xor", resume=path, patterns=patterns, idle=idle).patterns == patterns


@seed(0)
@some
@given(st.lists(st.floats(0, 100), min_size=1, max_size=4), splices)
@example([12.5], [(0, 0, b"7\n")])
def test_a_damaged_journal_gives_runs_as_they_were_kept_or_not_at_all(scores, damage):
    jobs = [Job(Variant((), ()), die, 0) for die in range(len(scores) + 1)]
    with tempfile.TemporaryDirectory() as folder:
        journal = Journal("a study", folder)
        for job, score in zip(jobs, scores, strict=False):
            journal.add(job, {"score": score})
        (path,) = Path(folder).iterdir()
        path.write_bytes(spliced(path.read_bytes(), damage))
        Journal("a study", folder).add(jobs[-1], {"score": 1})
        *found, last = map(Journal("a study", folder).find, jobs)
    assert last == {"score": 1}
    assert all(run in (None, {"score": s}) for run, s in zip(found, scores, strict=True))
