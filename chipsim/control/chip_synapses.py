"""Moving a weight matrix into and out of the chips' SYNAPSES registers."""

from collections.abc import Iterable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import RegisterBus
from chipsim.bus.clock import Process
from chipsim.bus.registers import SYNAPSES
from chipsim.kernels.compiler import Array
from chipsim.spec.chips import TILE_NEURONS, Chip, chip_name


def pairs_on(chip: tuple[int, int], size: int) -> tuple[Array, Array]:
    """Return the neurons of a chip's words, as far as the rows are below `size`."""
    rows, columns = registers.synapse_order(chip[0] == chip[1])
    rows, columns = rows + TILE_NEURONS * chip[0], columns + TILE_NEURONS * chip[1]
    return rows[rows < size], columns[rows < size]


def write(
    bus: RegisterBus, chips: Iterable[Chip], weights: Array, conducts: Array
) -> Process[None]:
    """Write symmetric weights into the corner. A pair that conducts neither way gets minus zero."""
    for chip in chips:
        rows, columns = pairs_on(chip, len(weights))
        if rows.size:
            values, into_row, into_column = (
                weights[rows, columns],
                conducts[rows, columns],
                conducts[columns, rows],
            )
            words = SYNAPSES.word.pack_many(
                cut_into_row=~into_row,
                cut_into_column=~into_column,
                negative=(values < 0) | ~(into_row | into_column),
                magnitude=np.abs(values),
            )
            yield from bus.write(chip_name(*chip), SYNAPSES, words)


def read(bus: RegisterBus, chips: Iterable[Chip], neurons: int) -> Process[Array]:
    """Return the weights as they act: 0 in a direction that is cut."""
    weights = np.zeros((neurons, neurons), np.int32)
    for chip in chips:
        rows, columns = pairs_on(chip, neurons)
        if rows.size:
            fields = SYNAPSES.word.unpack_many(
                (yield from bus.read(chip_name(*chip), SYNAPSES, rows.size))
            )
            values = np.where(fields["negative"], -fields["magnitude"], fields["magnitude"])
            weights[rows, columns] = values * (1 - fields["cut_into_row"])
            weights[columns, rows] = values * (1 - fields["cut_into_column"])
    return weights
