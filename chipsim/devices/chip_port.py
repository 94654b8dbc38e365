"""The registers of one learning chip or synapse chip.

SYNAPSES   a word for each two-way synapse: sign, magnitude, and a cut for each direction.
           Minus zero disconnects it, and it then does not learn; learning steps through plus zero.
CLAMPS     a word for each neuron of a learning chip: whether it is clamped, and to what level.
"""

import functools
from collections.abc import Callable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Device
from chipsim.bus.registers import Register
from chipsim.devices.chip_array import ChipArray
from chipsim.kernels import chip_learning, sequencer
from chipsim.kernels.compiler import Array
from chipsim.kernels.lanes import WIDTH

# The row and column of each word, on a synapse chip and on a learning chip.
WORD_ORDER = np.stack(
    [
        np.resize(np.column_stack(registers.synapse_order(kind)), (WIDTH**2, 2))
        for kind in (False, True)
    ]
)


@functools.cache
def _fields_of_every_word() -> Array:
    fields = registers.SYNAPSES.word.unpack_many(np.arange(2**16, dtype=">u2").tobytes())
    names = "cut_into_row", "cut_into_column", "negative", "magnitude"
    return np.column_stack([fields[name].astype(np.uint8) for name in names])


def synapse_fields(data: bytes) -> Array:
    """Return words of SYNAPSES as the kernels take them."""
    return _fields_of_every_word().take(np.frombuffer(data, ">u2"), axis=0)


def _flags(masks: Array) -> Array:
    return np.unpackbits(masks.astype("<u4").view(np.uint8), bitorder="little").reshape(-1, WIDTH)


class ChipPort(Device):
    def __init__(
        self, array: ChipArray, row: int, column: int, before_access: Callable[[], None]
    ) -> None:
        self._array, self._row = array, row
        self._before_access = before_access
        self._is_dead = array.synapses["dead"][array.block_of[row, column], ...].item
        self.blocks = np.array([array.block_of[row, column], array.block_of[column, row]])
        self._rows, self._columns = registers.synapse_order(row == column)
        self.words = {registers.SYNAPSES: self._rows.size}
        if row == column:
            self.words[registers.CLAMPS] = WIDTH

    def answers(self) -> bool:
        return not self._is_dead()

    def write(self, register: Register, index: int, data: bytes) -> None:
        self._before_access()
        array = self._array
        if register is registers.SYNAPSES:
            chip_learning.write_synapses(
                array.cores,
                array.blocks,
                array.synapses,
                self.blocks,
                WORD_ORDER,
                index,
                synapse_fields(data),
            )
        else:
            self._write_clamps(index, register.word.unpack_many(data))

    def _write_clamps(self, index: int, fields: dict[str, Array]) -> None:
        array = self._array
        tile = array.tiles[self._row : self._row + 1]
        lanes = index + np.arange(fields["code"].size)
        kept = int(tile["clamped"][0]) & ~int(np.sum(1 << lanes))
        tile["clamped"] = kept | int(np.sum(fields["clamped"] << lanes))
        tile["clamp_level"][0, lanes] = np.clip(
            fields["code"] / array.core["generator_full_scale"], -1, 1
        )
        sequencer.apply_clamps(array.cores, array.tiles, array.history)

    def read(self, register: Register, index: int, count: int) -> bytes:
        if self._array.core["remaining"]:  # else no weight can move, and the nodes can lag behind
            self._before_access()
        rows, columns = self._rows[index:][:count], self._columns[index:][:count]
        into_row, into_column = (self._array.synapses[block] for block in self.blocks)
        weights = into_row["weight"][columns, rows]
        return register.word.pack_many(
            cut_into_row=1 - _flags(into_row["conducts"])[columns, rows],
            cut_into_column=1 - _flags(into_column["conducts"])[rows, columns],
            negative=(weights < 0) | (_flags(into_row["connected"])[columns, rows] == 0),
            magnitude=np.abs(weights),
        )
