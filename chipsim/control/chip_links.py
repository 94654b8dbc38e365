"""Where a network's one-way links are on the chips, to rewrite only those that change."""

from collections.abc import Sequence

import numpy as np

from chipsim.bus.registers import SYNAPSES, synapse_order
from chipsim.control.measures import Trials
from chipsim.errors import RunError, SpecError
from chipsim.kernels import rewrites
from chipsim.kernels.compiler import Array
from chipsim.spec.chips import TILE_NEURONS, Chip
from chipsim.spec.network import Network

_LARGEST = 255  # that a word can hold
_WEIGHTS = np.arange(-_LARGEST, _LARGEST + 1)
_INTO_ROW = np.array([[0], [1]])
# Read in this machine's byte order, so that an array of them is the bytes to send.
_WORDS = np.frombuffer(
    SYNAPSES.word.pack_many(
        cut_into_row=1 - _INTO_ROW,
        cut_into_column=_INTO_ROW,
        negative=_WEIGHTS < 0,
        magnitude=np.abs(_WEIGHTS),
    ),
    np.uint16,
)


class ChipLinks:
    def __init__(self, network: Network, placement: Array, chips: Sequence[Chip]) -> None:
        targets, sources = np.nonzero(network.links)
        links = np.arange(targets.size)
        self._link_of_knob = np.concatenate([links, np.full(network.size, -1)])
        from_bias = sources == network.bias
        self._link_of_knob[links.size + targets[from_bias]] = links[from_bias]
        self._places = _places(placement[targets], placement[sources], chips)
        self._nudges = np.zeros(links.size)
        self._make_room(links.size)

    def _make_room(self, words: int) -> None:
        self._rewrites = np.zeros((words, rewrites.REWRITE_FIELDS), np.int64)
        self._words = np.zeros(words, np.uint16)

    def _refuse_unreachable_nodes(self, trials: Trials, links: int) -> None:
        if (reached := self._link_of_knob[trials.knobs]).min() < 0:
            raise SpecError(
                f"neuron {trials.knobs[reached.argmin()] - links} has no link from the bias, "
                "through which the chip nudges a node; link it, or use --board xor-boards"
            )

    def changes(
        self, wanted: Array, stored: Array, largest: float, trials: Trials, first: int, end: int
    ) -> tuple[Array, bytes]:
        """Return the messages and words of some trials. After the last, `wanted` is put back."""
        trials.check(self._link_of_knob.size)
        if trials.highest_knob >= wanted.size:
            self._refuse_unreachable_nodes(trials, wanted.size)
        if (most_words := wanted.size + 2 * trials.knobs.size) > self._words.size:
            self._make_room(most_words)
        messages, words = rewrites.list_changes(
            wanted,
            stored,
            self._nudges,
            float(largest),
            self._link_of_knob,
            trials.starts[first : end + 1],
            trials.knobs,
            trials.deltas,
            end == len(trials),
            self._places,
            _WORDS,
            self._rewrites,
            self._words,
        )
        if messages < 0:
            raise RunError(f"the rule made weight {words} NaN; give the chip numbers")
        return self._rewrites[:messages], self._words[:words].tobytes()


def _places(targets: Array, sources: Array, chips: Sequence[Chip]) -> Array:
    row_tiles, rows = np.divmod(np.maximum(targets, sources), TILE_NEURONS)
    column_tiles, columns = np.divmod(np.minimum(targets, sources), TILE_NEURONS)
    chip_at = np.zeros((np.max(chips) + 1,) * 2, np.int64)
    chip_at[*np.transpose(chips)] = np.arange(len(chips))
    word_at = np.zeros((2, TILE_NEURONS, TILE_NEURONS), np.int64)
    for is_learning_chip in (False, True):
        order = synapse_order(is_learning_chip)
        word_at[int(is_learning_chip), *order] = np.arange(order[0].size)
    places = np.empty((targets.size, 3), np.int64)
    places[:, rewrites.CHIP] = chip_at[row_tiles, column_tiles]
    places[:, rewrites.INDEX] = word_at[(row_tiles == column_tiles).astype(int), rows, columns]
    places[:, rewrites.ZERO_WORD] = (targets > sources) * _WEIGHTS.size + _LARGEST
    return places
