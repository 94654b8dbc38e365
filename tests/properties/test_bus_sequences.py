"""Random sequences of bus operations, against plain models written from the manual."""

import contextlib
import math
import tempfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

import chipsim
from chipsim import BusError, SpecError
from chipsim.bus import registers
from chipsim.bus.io_port import Batch
from chipsim.kernels import boards_port as port

some = settings(max_examples=40, deadline=None, database=None)

BURST, NEURONS = 4, 64
# By device and register: the bytes of a word, the words, and the access.
SYNAPSES, CLAMPS = (2, 496, "rw"), (2, 32, "w")
MAP = {
    "chip0": {"SYNAPSES": SYNAPSES, "CLAMPS": CLAMPS},
    "chip1": {"SYNAPSES": SYNAPSES, "CLAMPS": CLAMPS},
    "chip1_0": {"SYNAPSES": (2, 1024, "rw")},
    "generator": {
        "FORMAT": (4, 1, "w"),
        "CHANNELS": (2, NEURONS, "w"),
        "PATTERNS": (1, BURST * NEURONS, "w"),
        "PLAYLIST": (2, BURST, "w"),
        "PROGRAM": (26, 256, "w"),
        "PLAY": (7, 1, "w"),
        "COUNTERS": (16, 1, "rw"),
        "STATUS": (4, 1, "rw"),
    },
    "analyzer": {"CAPTURES": (1, BURST * NEURONS, "r"), "STATES": (1, NEURONS, "r")},
}
PLACES = [(device, name) for device, names in MAP.items() for name in names]
VME_WINDOWS = {"generator": 0x1000_0000, "analyzer": 0x1800_0000, "chip0": 0x2000_0000}
VME_WINDOWS |= {"chip1_0": 0x2001_0000, "chip1": 0x2002_0000}


@st.composite
def transfers(draw, places=PLACES):
    """A read of some words, or a write of some bytes, that the map allows."""
    device, name = draw(st.sampled_from(places))
    size, words, access = MAP[device][name]
    index = draw(st.integers(0, min(words - 1, 8)) | st.integers(0, words - 1))
    count = draw(st.integers(1, min(words - index, 12)))
    if draw(st.sampled_from(access)) == "r":
        return device, name, index, draw(st.sampled_from([count, words - index]))
    return device, name, index, draw(st.binary(min_size=count * size, max_size=count * size))


strays = st.tuples(
    st.sampled_from([*MAP, "chip7", "rack"]),
    st.sampled_from(sorted({name for _, name in PLACES})),
    st.sampled_from([0, 0, 1, 31, 32, 495, 496, 1024, -1, 2**24, 2**70]),
    st.sampled_from([0, 1, 2, 33, 65, 497, -1, 2**24, 2**70]) | st.binary(max_size=8),
)
waits_ns = st.integers(0, 200).map(lambda ticks: 100 * ticks)


def cascade(bus, **options):
    fast = {"bus.kind": bus, "bus.latency": "2us", "generator.burst": BURST}
    return chipsim.Rig("cascade", settings=fast, **options)


def carry(rig, device, name, index, load):
    def controller(driver):
        transfer = driver.bus.write if isinstance(load, bytes) else driver.bus.read
        return transfer(device, getattr(registers, name), load, index)

    # Not rig.run, which would first stop whatever the generator is playing.
    return rig.machine.run(controller(rig.machine.driver))


def wait(rig, time_ns):
    rig.machine.run(rig.machine.driver.wait_ns(time_ns))


def is_in_the_map(device, name, index, load):
    size, words, access = MAP.get(device, {}).get(name, (1, 0, ""))
    way, count = ("w", len(load) / size) if isinstance(load, bytes) else ("r", load)
    return way in access and count % 1 == 0 and 0 <= index < index + count <= words


class PlainRegisters:
    """What the registers hold while the generator plays nothing, and what a transfer costs."""

    def __init__(self, bus):
        self.bus, self.now_ns, self.selected = bus, 0, "chip0"
        self.words = {
            (device, name): [bytes(size)] * words
            for device, names in MAP.items()
            for name, (size, words, _) in names.items()
        }
        for chip in ("chip0", "chip1", "chip1_0"):  # cut both ways, and minus zero
            self.words[chip, "SYNAPSES"] = [b"\x07\x00"] * MAP[chip]["SYNAPSES"][1]

    def write(self, device, name, index, data):
        kept = {"SYNAPSES": "070f", "STATUS": "0000ffff", "COUNTERS": "3fffffffffffffff" * 2}
        size = MAP[device][name][0]
        mask = bytes.fromhex(kept.get(name, "ff" * size))
        for k in range(len(data) // size):
            word = bytes(a & b for a, b in zip(data[k * size :], mask, strict=False))
            self.words[device, name][index + k] = word

    def check(self, device, name, index, count, data):
        assert len(data) == count * MAP[device][name][0]
        if name != "STATES":
            assert data == b"".join(self.words[device, name][index : index + count])
            return
        clamps = self.words["chip0", "CLAMPS"] + self.words["chip1", "CLAMPS"]
        for clamp, code in zip(clamps[index:], np.frombuffer(data, np.int8), strict=False):
            if clamp[0] & 1:
                level = max(int.from_bytes(clamp[1:], signed=True), -127) / 127
                assert (code + 0.5) / 127.5 == pytest.approx(level, abs=0.501 / 127.5)

    def pay(self, device, name, index, load):
        size = MAP[device][name][0]
        length = len(load) if isinstance(load, bytes) else load * size
        if self.bus == "gpib":
            messages = [4 + length] if isinstance(load, bytes) else [7, length]
            if device.startswith("chip") and device != self.selected:
                self.selected, messages = device, [6, *messages]
            self.now_ns += sum(2000 + 1000 * (3 + message) for message in messages)
            return
        first = VME_WINDOWS[device] + index * size  # each register starts a block
        words = sorted({address // 2 for address in range(first, first + length)})
        alone = sum(length < 16 or word == words[0] or word % 128 == 0 for word in words)
        self.now_ns += 100 * math.ceil((2000 + 835 * alone + 150 * (len(words) - alone)) / 100)


@seed(0)
@some
@given(
    st.sampled_from(["gpib", "vme"]),
    st.lists(
        transfers([place for place in PLACES if place[1] != "PLAY"])
        | transfers([place for place in PLACES if place[1] in ("SYNAPSES", "CLAMPS", "STATES")])
        | strays.filter(lambda stray: stray[1] != "PLAY" or not is_in_the_map(*stray))
        | waits_ns,
        max_size=20,
    ),
)
@example("vme", [("analyzer", "STATES", 1024, 65)])
@example("gpib", [("chip0", "CLAMPS", 31, b"\x01\x7f" * 2), ("chip0", "CLAMPS", 0, 1)])
@example("gpib", [("chip1_0", "CLAMPS", 0, b"\x01\x7f"), ("analyzer", "STATES", 0, 64)])
@example("vme", [("generator", "PLAY", 0, b"\x01"), ("chip7", "SYNAPSES", 0, 1)])
def test_the_registers_behave_and_cost_as_the_manual_says(bus, operations):
    rig, plain = cascade(bus), PlainRegisters(bus)
    everything = [(d, name, 0, MAP[d][name][1]) for d, name in PLACES if "r" in MAP[d][name][2]]
    for operation in [*operations, *everything]:
        if isinstance(operation, int):
            wait(rig, operation)
            plain.now_ns += operation
        elif not is_in_the_map(*operation):
            with pytest.raises(SpecError):
                carry(rig, *operation)
        else:
            data = carry(rig, *operation)
            plain.pay(*operation)
            if data is None:
                plain.write(*operation)
            else:
                plain.check(*operation, data)
        assert rig.machine.now_ns == plain.now_ns


# Random bytes would nearly always make an instruction that outlasts the test.
controls = st.floats(width=32) | st.floats(0, 8, width=32)
instructions = st.builds(
    registers.PROGRAM.word.pack,
    operation=st.integers(0, 6),
    step=st.integers(0, 15),
    operand=st.integers(0, 2),
    duration_ns=st.integers(0, 1000),
    **dict.fromkeys(("start_gain", "end_gain", "start_noise_a", "end_noise_a"), controls),
)
programs = st.lists(instructions, min_size=1, max_size=6).map(
    lambda words: ("generator", "PROGRAM", 0, b"".join(words))
)
plays = st.builds(
    registers.PLAY.word.pack,
    first=st.integers(0, 2),
    end=st.integers(0, 8) | st.just(511),
    listed=st.booleans(),
    hold=st.booleans(),
    passes=st.integers(0, 6),
    row=st.integers(0, 300),
).map(lambda word: ("generator", "PLAY", 0, word))
chip_faults = st.sampled_from(
    ["dead-chip:1", "dead-chip:1_0", "stuck-neuron:3=-1", "stuck-synapse:40,2=15", "open-node:0"]
) | st.builds("stuck-line:{{}}={}".format, st.integers(0, 1))


@contextlib.contextmanager
def perhaps_traced(rig, signals):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "t.vcd")
        with rig.trace(path, signals) if signals else contextlib.nullcontext():
            yield
        for times_s, _ in chipsim.read_trace(path).values() if signals else ():
            assert (np.diff(times_s) >= 0).all()


@seed(0)
@settings(some, max_examples=25)
@given(
    st.sampled_from(["gpib", "vme"]),
    st.integers(0, 7),
    st.booleans(),
    st.lists(programs | plays | transfers() | strays | waits_ns | chip_faults, max_size=20),
)
def test_no_program_or_fault_takes_the_chips_out_of_their_range(bus, bit, traced, operations):
    rig, line = cascade(bus), f"gpib.dio{bit + 1}" if bus == "gpib" else f"vme.d{2 * bit + 1}"
    with perhaps_traced(rig, traced and [f"{bus}.*", "controller.*", "chip0.gain", "chip1.w1_0"]):
        for operation in operations:
            if isinstance(operation, int):
                wait(rig, operation)
            elif isinstance(operation, str):
                rig.inject(operation.format(line))
            else:
                has_fault = bool(rig.machine.description.faults)
                allowed = [BusError] * has_fault if is_in_the_map(*operation) else [SpecError]
                with contextlib.suppress(*allowed):
                    carry(rig, *operation)
    assert all(0 <= rig.probe(f"chip{n // 32}.neuron{n % 32}") <= 5 for n in (0, 1, 2, 3, 33, 63))
    assert np.abs(rig.machine.hardware.array.stored_weights()).max() <= 15


# 2-2-1 has 9 weights, then a port for each of its 6 neurons, then the gain control.
WEIGHTS, HOLDS, BOARD_NEURONS, STEP_V = 9, 16, 6, 20 / 4096
volts = st.floats(-12, 12)
accesses = st.one_of(
    st.tuples(st.just(port.WRITE), st.integers(0, HOLDS - 1), volts),
    st.tuples(st.just(port.MEASURE), st.integers(0, HOLDS - 1), st.just(0)),
    st.tuples(st.just(port.CONVERT), st.integers(0, BOARD_NEURONS - 1), st.just(0)),
    st.tuples(st.just(port.SWITCH), st.integers(0, BOARD_NEURONS - 1), st.integers(0, 1)),
    st.tuples(st.sampled_from([port.WAIT, port.PACE]), st.just(0), st.integers(0, 300_000)),
    st.just((port.STROBE, 0, 0)),
)


def play(rig, listed):
    return rig.machine.run(rig.machine.driver.play_each(listed))


@seed(0)
@some
@given(st.lists(st.lists(accesses, max_size=12), max_size=6))
def test_the_port_holds_what_was_written_and_costs_what_the_manual_says(batches):
    full_acquisition = {"refresh.period": "off", "capacitor.resistance": "1Ohm"}
    rig = chipsim.Rig("xor-boards", without="all", settings=full_acquisition)
    held_v, now_ns = [0.0] * (HOLDS - 2) + [10.0, 0.0], 0
    costs_ns = {port.WRITE: 26_000, port.SWITCH: 3_000, port.STROBE: 3_000}
    for listed in batches:
        paced_ns = now_ns
        for (operation, part, number), reading_v in zip(listed, play(rig, listed), strict=True):
            if operation == port.WAIT:
                now_ns += number
            elif operation == port.PACE:
                now_ns = paced_ns = max(now_ns, paced_ns + number)
            else:
                now_ns += costs_ns.get(operation, 39_000)
            if operation == port.WRITE:
                held_v[part] = min(max(number, -10), 10 - STEP_V)
            elif operation == port.MEASURE:
                assert reading_v == pytest.approx(min(held_v[part], 10 - STEP_V), abs=STEP_V / 1.99)
        assert rig.machine.now_ns == now_ns


wild_accesses = st.tuples(
    st.integers(-1, 7), st.integers(-1, HOLDS) | st.just(2**40), volts | st.floats()
)


@seed(0)
@settings(some, max_examples=25)
@given(
    st.sampled_from(["layered", "recurrent", "elman", "continuous"]),
    st.sampled_from(["off", "2ms", "250ms"]),
    st.booleans(),
    st.lists(
        st.lists(accesses, max_size=80)
        | st.lists(wild_accesses, max_size=2)
        | waits_ns
        | st.sampled_from(["leaky-capacitor:2,0=1uA", "stuck-neuron:2=1", "open-node:4"]),
        max_size=6,
    ),
)
@example("layered", "off", False, [[(port.MEASURE, 2**40, 0)], [(port.SWITCH, 12, 1)]])
@example("layered", "off", False, [[(port.WAIT, 0, -5)], [(port.WRITE, 0, math.nan)]])
def test_no_accesses_take_the_boards_out_of_their_range(connect, refresh, traced, operations):
    given = {"refresh.period": refresh}
    rig = chipsim.Rig("xor-boards", layers="2-2-1", connect=connect, settings=given)
    with perhaps_traced(rig, traced and ["dac.*", "adc.*", "neurons.out4", "synapses.w2_0"]):
        for operation in operations:
            before_ns = rig.machine.now_ns
            if isinstance(operation, int):
                wait(rig, operation)
            elif isinstance(operation, str):
                rig.inject(operation)
            elif all(not 1e7 < number < 1e19 for _, _, number in operation):  # else a long trace
                with contextlib.suppress(SpecError):
                    play(rig, operation)
            assert rig.machine.now_ns >= before_ns
    assert np.abs(rig.read_states()).max() <= 1
    assert abs(rig.probe("neurons.out4")) < 11  # a clamp passes its port's glitch on


def test_an_access_to_a_number_that_its_batch_lacks_is_refused():
    rig, batch = chipsim.Rig("xor-boards"), Batch()
    batch.add(port.CONVERT, 0, base=1)
    with pytest.raises(SpecError, match="access 0"):
        rig.run(lambda driver: driver.play(batch.finished()))
