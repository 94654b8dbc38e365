"""Register words, against bytes worked out by hand."""

import re
from pathlib import Path

import numpy as np
import pytest

from chipsim.bus import registers

ALL = [value for value in vars(registers).values() if isinstance(value, registers.Register)]


@pytest.mark.parametrize(
    ("register", "fields", "expected"),
    [
        (registers.SYNAPSES, {"negative": 1, "magnitude": 15}, "010f"),
        (registers.SYNAPSES, {"cut_into_row": 1, "magnitude": 255}, "04ff"),
        (registers.SYNAPSES, {"cut_into_column": 1}, "0200"),
        (registers.CLAMPS, {"clamped": 1, "code": -127}, "0181"),
        (registers.PATTERNS, {"code": -1}, "ff"),
        (registers.PLAYLIST, {"row": 65535}, "ffff"),
    ],
)
def test_a_word_is_the_same_packed_alone_or_in_bulk(register, fields, expected):
    word = register.word
    assert word.pack(**fields).hex() == expected
    assert word.pack_many(**{k: np.full(3, v) for k, v in fields.items()}).hex() == 3 * expected
    every_field = dict.fromkeys(word.fields, 0) | fields
    assert word.unpack(bytes.fromhex(expected)) == every_field
    assert {
        k: v[1] for k, v in word.unpack_many(bytes.fromhex(2 * expected)).items()
    } == every_field


def test_fields_that_straddle_bytes_are_packed_most_significant_first():
    play = registers.PLAY.word.pack(first=1, end=10, listed=1, passes=1024, row=3)
    bits = "000000001" + "000001010" + "1" + "0" + f"{1024:020b}" + f"{3:016b}"
    assert play == int(bits, 2).to_bytes(7)


def test_no_two_registers_share_a_number():
    assert len({register.number for register in ALL}) == len(ALL) > 10


@pytest.mark.parametrize("register", ALL, ids=lambda register: register.name)
def test_the_manual_gives_each_registers_number_and_fields(register):
    manual = (Path(__file__).parents[1] / "docs/registers.md").read_text()
    (row,) = re.findall(rf"^\| 0x{register.number:02x} \| {register.name.upper()} .*", manual, re.M)
    documented = re.findall(r"`(\w+):[uif](\d+)`", row)
    assert documented == [(k, str(v.bitlength)) for k, v in register.word.fields.items()]
