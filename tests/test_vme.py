"""VME: times counted by hand, and the lines as a slave would decode them from a trace."""

from typing import NamedTuple

import numpy as np
import pytest
from support import ANNEALS, FAST, symmetric
from waves import Waves

import chipsim
from chipsim.bus.registers import PATTERNS
from chipsim.errors import BusError

ON_VME = {"bus.kind": "vme"}
LATENCY_NS, ADDRESSED_NS, FURTHER_NS = 2000, 35 + 800, 150
SINGLE, BLOCK = 0x09, 0x0B
CHIP0, CHIP1_0, CHIP1 = 0x2000_0000, 0x2001_0000, 0x2002_0000


class Cycle(NamedTuple):
    """All that passes while AS is asserted."""

    address: int
    modifier: int
    is_write: int
    data: bytes


def decoded(rig, action):
    with rig.trace("t.vcd", signals="vme.*"):
        action()
    waves, cycles = Waves("t.vcd"), []
    acknowledged_ns = waves.becomes("vme.dtack", 1)
    for start_ns, end_ns in zip(*(waves.becomes("vme.as", k) for k in (1, 0)), strict=True):
        data = b""
        for time_ns in (t for t in acknowledged_ns if start_ns < t < end_ns):
            word = sum(waves.at(f"vme.d{bit}", time_ns) << bit for bit in range(16))
            assert word == waves.at("vme.data", time_ns)
            lanes = [waves.at(f"vme.{strobe}", time_ns) for strobe in ("ds1", "ds0")]
            data += bytes(byte for byte, used in zip(word.to_bytes(2), lanes, strict=True) if used)
        # The address is valid 35 ns before its strobe.
        lines = (waves.at(f"vme.{line}", start_ns - 35) for line in ("addr", "am", "write"))
        cycles.append(Cycle(*lines, data))
    return cycles


def ns_of(rig, action):
    before = rig.now
    action()
    return round((rig.now - before) * 1e9)


def transfer_ns(addressed, further=0):
    return -(-(LATENCY_NS + addressed * ADDRESSED_NS + further * FURTHER_NS) // 100) * 100


@pytest.mark.parametrize(
    ("words", "expected_ns"), [(1, 2900), (7, transfer_ns(7)), (8, transfer_ns(1, 7))]
)
def test_a_transfer_goes_in_single_cycles_until_it_has_sixteen_bytes(words, expected_ns):
    rig = chipsim.Rig(settings=ON_VME)
    assert ns_of(rig, lambda: rig.clamp(dict.fromkeys(range(words), 1))) == expected_ns


@pytest.mark.parametrize(
    ("settings", "expected_ns"),
    [
        ({}, transfer_ns(4, 492)),
        ({"vme.block_from": "off"}, transfer_ns(496)),
        ({"bus.latency": "1ms"}, transfer_ns(4, 492) + 998_000),
    ],
)
def test_the_time_to_load_a_chips_496_words(settings, expected_ns):
    rig = chipsim.Rig(settings=ON_VME | settings)
    assert ns_of(rig, lambda: rig.write_weights(np.zeros((32, 32)))) == expected_ns
    assert ns_of(rig, rig.read_weights) == expected_ns


def test_the_time_to_read_a_cascade_is_the_sum_over_its_chips():
    rig = chipsim.Rig("cascade", settings={"cascade.chips": 3})
    assert ns_of(rig, rig.read_weights) == 3 * transfer_ns(4, 492) + 3 * transfer_ns(8, 1016)


def test_single_cycles_each_carry_an_address_and_a_word(folder):
    rig = chipsim.Rig("cascade")
    assert decoded(rig, lambda: rig.clamp({31: 1, 32: -1, 33: 0})) == [
        (CHIP0 + 0x2000 + 62, SINGLE, 1, b"\x01\x7f"),
        (CHIP1 + 0x2000, SINGLE, 1, b"\x01\x81"),
        (CHIP1 + 0x2002, SINGLE, 1, b"\x01\x00"),
    ]


def test_blocks_end_at_256_byte_boundaries_and_carry_each_chips_weights(folder):
    rig = chipsim.Rig("cascade")
    weights = symmetric(64, {(1, 0): 3, (36, 2): -7, (63, 62): 15})
    written = decoded(rig, lambda: rig.write_weights(weights))
    written = [cycle for cycle in written if cycle.address >= CHIP0]
    expected = []
    for base, size, word, value in [
        (CHIP0, 992, 0, b"\x00\x03"),
        (CHIP1_0, 2048, 4 * 32 + 2, b"\x01\x07"),
        (CHIP1, 992, 495, b"\x00\x0f"),
    ]:
        data = (bytes(2 * word) + value).ljust(size, b"\0")
        expected += [
            Cycle(base + 0x1000 + at, BLOCK, 1, data[at : at + 256]) for at in range(0, size, 256)
        ]
    assert written == expected
    assert decoded(rig, rig.read_weights) == [cycle._replace(is_write=0) for cycle in expected]


def test_a_block_that_starts_short_of_a_boundary_is_addressed_again_there(folder):
    rig = chipsim.Rig(settings=ON_VME)

    def write():
        rig.run(lambda driver: driver.bus.write("generator", PATTERNS, bytes(range(20)), 251))

    assert ns_of(rig, write) == transfer_ns(2, 9)
    assert decoded(rig, write) == [
        (0x1200_0000 + 250, BLOCK, 1, bytes(range(5))),  # its first byte is on the odd lane
        (0x1200_0000 + 256, BLOCK, 1, bytes(range(5, 20))),
    ]


def test_an_odd_last_byte_uses_only_the_upper_lane(folder):
    rig = chipsim.Rig(settings=ON_VME | {"chip.neurons": 3})
    rig.clamp({0: 1, 1: -1, 2: 1})
    assert decoded(rig, rig.read_states) == [
        (0x1900_0000, SINGLE, 0, b"\x7f\x80"),
        (0x1900_0002, SINGLE, 0, b"\x7f"),
    ]


def test_the_handshake_is_interlocked(folder):
    rig = chipsim.Rig(settings=ON_VME)
    with rig.trace("t.vcd", signals="vme.*"):
        rig.read_weights()
    waves = Waves("t.vcd")
    edges = [waves.becomes(f"vme.{line}", level) for level in (1, 0) for line in ("ds", "dtack")]
    assert np.shape(edges) == (4, 496)
    assert (np.diff(np.transpose(edges).ravel()) > 0).all()


def test_the_step_strobes_follow_the_generator(folder):
    chipsim.train("xor", board="cascade", patterns=2, trace="t.vcd", signals="vme.*")
    steps = [step for _, step in Waves("t.vcd").changes["vme.step"]]
    assert [step for step in steps if step] == 2 * [1, 2, 3, 4, 5, 6, 7, 8]


def test_a_silent_address_ends_in_berr_after_the_time_out(folder):
    rig = chipsim.Rig("cascade", faults=["dead-chip:1"])
    with rig.trace("t.vcd", signals="vme.*"), pytest.raises(BusError, match=r"chip1 .*0x20022000"):
        rig.clamp({32: 1})
    waves = Waves("t.vcd")
    assert waves.becomes("vme.berr", 1) == [waves.becomes("vme.as", 1)[0] + 64_000]
    assert waves.becomes("vme.dtack", 1) == []


@pytest.mark.parametrize("layers", ["4-4-4", "4-70-4"])
@pytest.mark.parametrize("rule", [*ANNEALS, "weight-perturbation"])
def test_either_bus_learns_the_same_weights_and_vme_is_quicker(rule, layers):
    settings, patterns = (FAST, 200) if rule in ANNEALS else ({}, 1)
    gpib, vme = (
        chipsim.train(
            "replication:4",
            board="learning-chip" if layers == "4-4-4" else "cascade",
            rule=rule,
            layers=layers,
            patterns=patterns,
            settings=settings | {"bus.kind": kind},
        )
        for kind in ("gpib", "vme")
    )
    assert (vme.weights, vme.curve) == (gpib.weights, gpib.curve)
    for account in ("setup", "bus"):
        assert vme.hardware_seconds_by_step[account] < gpib.hardware_seconds_by_step[account] / 10


def test_the_latency_follows_the_bus_unless_it_is_given(command):
    def latency(options):
        rows = command(f"boards {options} --json").lines
        return next(row["value"] for row in rows if row["setting"] == "bus.latency")

    assert latency("cascade") == latency("learning-chip --set bus.kind=vme") == "2us"
    assert latency("cascade --set bus.kind=gpib") == "1ms"
    assert latency("cascade --set bus.latency=7us") == "7us"
    assert "unless bus.kind=vme" in command("train xor --set vme.timeout=1us").err
