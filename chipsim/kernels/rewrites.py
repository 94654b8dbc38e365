"""The messages that turn one trial into the next, and their effect on the chips."""

import math

from chipsim.kernels import chip_learning, sequencer
from chipsim.kernels.compiler import Array, inner, kernel

# One message: `count` words for a chip's SYNAPSES from `index` on, found at `first` in the data.
REWRITE_FIELDS = 5
ROUND, CHIP, INDEX, COUNT, FIRST = range(REWRITE_FIELDS)
# Where a one-way link is: CHIP and INDEX as above, and the word for a weight of 0 in its direction.
ZERO_WORD = 0


@inner
def _add_word(rewrites: Array, listed: int, round_: int, place: Array, sent: int) -> int:
    """Lengthen the last message if the word follows on from it, or else begin another."""
    last = rewrites[max(listed - 1, 0)]
    follows = last[CHIP] == place[CHIP] and last[INDEX] + last[COUNT] == place[INDEX]
    if listed and follows and last[ROUND] == round_:
        last[COUNT] += 1
        return listed
    new = rewrites[listed]
    new[ROUND], new[CHIP], new[INDEX] = round_, place[CHIP], place[INDEX]
    new[COUNT], new[FIRST] = 1, sent
    return listed + 1


@kernel
def list_changes(
    wanted: Array,
    stored: Array,
    nudges: Array,
    largest: float,
    link_of_knob: Array,
    starts: Array,
    knobs: Array,
    deltas: Array,
    restores: bool,
    places: Array,
    word_of_weight: Array,
    rewrites: Array,
    words: Array,
) -> tuple[int, int]:
    """List what each trial must send, and note it in `stored`. Return the messages and the words.

    `restores` adds a round that only puts `wanted` back. `nudges` is scratch, and all zero.
    A weight that is not a number gives -1 and its link.
    """
    trials, listed, sent = starts.size - 1, 0, 0
    last_low, last_high = 0, wanted.size
    for trial in range(trials + restores):
        span = range(starts[trial], starts[min(trial + 1, trials)])
        low, high = wanted.size, 0
        for k in span:
            link = link_of_knob[knobs[k]]
            nudges[link] = deltas[k]
            low, high = min(low, link), max(high, link + 1)
        for link in range(min(low, last_low), max(high, last_high)):
            weight, nudges[link] = wanted[link] + nudges[link], 0.0
            if math.isnan(weight):
                nudges[:] = 0.0
                return -1, link
            weight = min(max(weight, -largest), largest)
            if weight != stored[link]:
                stored[link] = weight
                listed = _add_word(rewrites, listed, trial, places[link], sent)
                words[sent] = word_of_weight[places[link, ZERO_WORD] + int(weight)]
                sent += 1
        last_low, last_high = low, high
    return listed, sent


@kernel
def play_rounds(
    cores: Array,
    tiles: Array,
    blocks: Array,
    synapses: Array,
    history: Array,
    program: Array,
    channels: Array,
    memory: Array,
    playlist: Array,
    captures: Array,
    blocks_of_chip: Array,
    order: Array,
    rewrites: Array,
    fields: Array,
    play: tuple[int, ...],
    ticks: int,
    readings: Array,
    first_round: int,
    end_round: int,
) -> None:
    """In each round store its rewrites, and then, if it has a row of `readings`, play and read."""
    machine = cores, tiles, blocks, synapses, history, program, channels, memory, playlist, captures
    at = 0
    while at < len(rewrites) and rewrites[at, ROUND] < first_round:
        at += 1
    for round_ in range(first_round, end_round):
        while at < len(rewrites) and rewrites[at, ROUND] == round_:
            rewrite, at = rewrites[at], at + 1
            chip_learning.write_synapses(
                cores,
                blocks,
                synapses,
                blocks_of_chip[rewrite[CHIP]],
                order,
                rewrite[INDEX],
                fields[rewrite[FIRST] : rewrite[FIRST] + rewrite[COUNT]],
            )
        if round_ < len(readings):
            sequencer.start(cores, *play)
            sequencer.advance(*machine, ticks)
            for output in range(readings.shape[1]):
                readings[round_, output] = captures[output]
