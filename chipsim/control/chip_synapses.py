"""Moving a weight matrix into and out of the chips' SYNAPSES registers."""

from collections.abc import Iterable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Process, RegisterBus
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


class Links:
    """Where some one-way links are on the chips, to rewrite a few of them."""

    def __init__(self, targets: Array, sources: Array) -> None:
        self._into_row = targets > sources
        row_chips, rows = np.divmod(np.maximum(targets, sources), TILE_NEURONS)
        column_chips, columns = np.divmod(np.minimum(targets, sources), TILE_NEURONS)
        self._chips = list(map(chip_name, row_chips.tolist(), column_chips.tolist()))
        first_of_row = np.where(
            row_chips == column_chips, rows * (rows - 1) // 2, rows * TILE_NEURONS
        )
        self._words = (first_of_row + columns).tolist()

    def write(self, bus: RegisterBus, links: Array, weights: Array) -> Process[None]:
        """Write `weights[links]`, with one message for each run of neighbouring words."""
        run: list[bytes] = []
        chosen = links.tolist()
        for link, following in zip(chosen, [*chosen[1:], None], strict=False):
            weight, into_row = int(weights[link]), bool(self._into_row[link])
            run.append(
                SYNAPSES.word.pack(
                    cut_into_row=not into_row,
                    cut_into_column=into_row,
                    negative=weight < 0,
                    magnitude=abs(weight),
                )
            )
            chip, word = self._chips[link], self._words[link]
            if following is None or (self._chips[following], self._words[following]) != (
                chip,
                word + 1,
            ):
                yield from bus.write(chip, SYNAPSES, b"".join(run), word + 1 - len(run))
                run.clear()
