"""The digital processor in each synapse: two latches, and a counter that saturates."""

from chipsim.kernels import lanes
from chipsim.kernels.chip_analog import past_state
from chipsim.kernels.compiler import Array, Record, inner, kernel
from chipsim.kernels.instructions import STUDENT, TEACHER
from chipsim.kernels.lanes import WIDTH, Lanes, load, store


@inner
def latch(core: Record, block: Record, history: Array, phase: int) -> None:
    """Latch the signs on both sides of a block, which say whether each pair agrees."""
    source = past_state(core, history, block.source, block.latch_age)
    target = past_state(core, history, block.target, block.latch_age)
    block.source_signs[phase] = lanes.to_bits(source > 0)
    block.target_signs[phase] = lanes.to_bits(target > 0)


@inner
def _conductance(synapses: Record, column: int) -> Lanes:
    counts = lanes.to_float(load(synapses.weight, column)) * load(synapses.gain, column)
    return lanes.where(lanes.from_bits(synapses.conducts[column]), lanes.rounded(counts), 0)


@inner
def _convert(block: Record, synapses: Record) -> None:
    block.stale = 1
    for pair in range(WIDTH // 2):
        low, high = _conductance(synapses, 2 * pair), _conductance(synapses, 2 * pair + 1)
        store(block.paired, pair, (low & 0xFFFF) | (high << 16))


@kernel
def convert_weights(blocks: Array, synapses: Array, index: int) -> None:
    """Bring a block's conductances in line with its stored weights."""
    _convert(blocks[index], synapses[index])


@inner
def _agreeing(block: Record, phase: int, column: int) -> int:
    source_high = (block.source_signs[phase] >> column) & 1
    return block.target_signs[phase] ^ (source_high - 1)  # type: ignore[no-any-return]


@inner
def adjust(core: Record, block: Record, synapses: Record, decay: bool) -> None:
    """Step each weight by sgn(teacher - student), and then toward zero on a decay."""
    same_sources = block.source_signs[STUDENT] == block.source_signs[TEACHER]
    if same_sources and block.target_signs[STUDENT] == block.target_signs[TEACHER] and not decay:
        return
    for column in range(WIDTH):
        student, teacher = _agreeing(block, STUDENT, column), _agreeing(block, TEACHER, column)
        learns = synapses.connected[column] & ~synapses.stuck[column]
        weight = load(synapses.weight, column)
        weight = lanes.where(lanes.from_bits(learns & teacher & ~student), weight + 1, weight)
        weight = lanes.where(lanes.from_bits(learns & student & ~teacher), weight - 1, weight)
        weight = lanes.limit(weight, core.max_weight)
        if decay:
            weight = lanes.where(lanes.from_bits(learns), weight - lanes.limit(weight, 1), weight)
        store(synapses.weight, column, weight)
    _convert(block, synapses)


@inner
def _with_bit(mask: int, lane: int, value: bool) -> int:
    return mask | 1 << lane if value else mask & ~(1 << lane)


@inner
def _store(core: Record, stored: Record, lane: int, column: int, word: Array, cut: int) -> None:
    """Store one direction of a synapse. Minus zero disconnects; a stuck counter stays."""
    stored.conducts[column] = _with_bit(stored.conducts[column], lane, not cut)
    if not stored.stuck[column] >> lane & 1:
        negative, magnitude = word[2], word[3] & core.max_weight  # it has no more bits
        stored.weight[column, lane] = -magnitude if negative else magnitude
        connected = magnitude > 0 or not negative
        stored.connected[column] = _with_bit(stored.connected[column], lane, connected)


@kernel
def write_synapses(
    cores: Array,
    blocks: Array,
    synapses: Array,
    chip_blocks: Array,
    order: Array,
    index: int,
    fields: Array,
) -> None:
    """Store words in the chip whose blocks lead into its row and into its column.

    `order[is_learning_chip, word]` is the word's row and column, and each of `fields` is
    (cut into row, cut into column, negative, magnitude).
    """
    into_row, into_column = chip_blocks[0], chip_blocks[1]
    pairs = order[1 if into_row == into_column else 0]
    for k in range(len(fields)):
        word, row, column = fields[k], pairs[index + k, 0], pairs[index + k, 1]
        _store(cores[0], synapses[into_row], row, column, word, word[0])
        _store(cores[0], synapses[into_column], column, row, word, word[1])
    for block in chip_blocks[: 1 if into_row == into_column else 2]:
        synapses[block].written = 1
        _convert(blocks[block], synapses[block])
