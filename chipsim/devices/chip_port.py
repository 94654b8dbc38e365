"""The registers of one learning chip or synapse chip.

SYNAPSES   a word for each two-way synapse: sign, magnitude, and a cut for each direction.
           Minus zero disconnects it, and it then does not learn; learning steps through plus zero.
CLAMPS     a word for each neuron of a learning chip: whether it is clamped, and to what level.
"""

from collections.abc import Callable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Device
from chipsim.bus.registers import Register
from chipsim.devices.chip_array import ChipArray
from chipsim.kernels import chip_learning, sequencer
from chipsim.kernels.compiler import Array
from chipsim.kernels.lanes import WIDTH


def _flags(masks: Array) -> Array:
    return np.unpackbits(masks.astype("<u4").view(np.uint8), bitorder="little").reshape(-1, WIDTH)


class ChipPort(Device):
    def __init__(
        self, array: ChipArray, row: int, column: int, before_access: Callable[[], None]
    ) -> None:
        self._array, self._row = array, row
        self._before_access = before_access
        self._dead = array.synapses["dead"]
        self._into_row = array.block_of[row, column]
        self._into_column = array.block_of[column, row]
        self._rows, self._columns = registers.synapse_order(row == column)
        self.words = {registers.SYNAPSES: self._rows.size}
        if row == column:
            self.words[registers.CLAMPS] = WIDTH

    def answers(self) -> bool:
        return not self._dead[self._into_row]

    def _synapses_at(self, index: int, count: int) -> tuple[Array, Array]:
        return self._rows[index : index + count], self._columns[index : index + count]

    def write(self, register: Register, index: int, data: bytes) -> None:
        self._before_access()
        fields = register.word.unpack_many(data)
        if register is registers.SYNAPSES:
            self._write_synapses(index, fields)
        else:
            self._write_clamps(index, fields)

    def _write_synapses(self, index: int, fields: dict[str, Array]) -> None:
        rows, columns = self._synapses_at(index, fields["negative"].size)
        array = self._array
        magnitude = fields["magnitude"] & int(array.core["max_weight"])  # it has no more bits
        for block, targets, sources, cut in (
            (self._into_row, rows, columns, fields["cut_into_row"]),
            (self._into_column, columns, rows, fields["cut_into_column"]),
        ):
            chip_learning.write_synapses(
                array.blocks,
                array.synapses,
                block,
                targets,
                sources,
                fields["negative"],
                magnitude,
                cut,
            )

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
        rows, columns = self._synapses_at(index, count)
        into_row, into_column = (
            self._array.synapses[b] for b in (self._into_row, self._into_column)
        )
        weights = into_row["weight"][columns, rows]
        return register.word.pack_many(
            cut_into_row=1 - _flags(into_row["conducts"])[columns, rows],
            cut_into_column=1 - _flags(into_column["conducts"])[rows, columns],
            negative=(weights < 0) | (_flags(into_row["connected"])[columns, rows] == 0),
            magnitude=np.abs(weights),
        )
