"""The data generator playing its program on the chips. It can stop and go on at any tick.

An instruction acts as it begins, but for a latch, which closes as its strobe ends. `channels` gives
the neuron for each column of `memory`, the pattern table: inputs first, then outputs.
"""

import math

from chipsim.kernels import chip_analog, chip_learning
from chipsim.kernels.compiler import Array, Record, inner, kernel
from chipsim.kernels.instructions import ADJUST, CAPTURE, CLAMP, INPUTS, LATCH, RAMP, RELEASE
from chipsim.kernels.lanes import WIDTH, load
from chipsim.kernels.scoring import is_correct


@inner
def _reading(core: Record, state: float) -> int:
    """Return the analyzer's code: code + 1/2 is in proportion to the state, and keeps its sign."""
    return math.ceil(state * float(core.analyzer_full_scale)) - 1


@kernel
def read_states(cores: Array, tiles: Array, codes: Array) -> None:
    for neuron in range(codes.size):
        codes[neuron] = _reading(cores[0], tiles[neuron // WIDTH].state[neuron % WIDTH])


@kernel
def apply_clamps(cores: Array, tiles: Array, history: Array) -> None:
    for index in range(tiles.size):
        chip_analog.publish(cores[0], tiles[index], history, index, load(tiles[index].state, 0))


@kernel
def start(
    cores: Array,
    program_words: int,
    burst: int,
    first: int,
    end: int,
    listed: int,
    hold: int,
    passes: int,
    row: int,
) -> None:
    """Act on the fields of a PLAY command, keeping them within the generator's memories."""
    core = cores[0]
    core.first = core.counter = min(first, program_words)
    core.end = min(end, program_words)
    core.remaining = min(passes, burst) if core.first < core.end else 0
    core.row, core.listed, core.hold = row, listed, hold
    core.position = core.finished = core.begun = core.elapsed_ticks = 0
    core.gain_ratio = core.noise_ratio = 1.0  # a ramp that was under way ends here


@inner
def _set_clamps(
    core: Record, tiles: Array, channels: Array, word: Array, instruction: Record
) -> None:
    of_inputs = instruction.operand == INPUTS
    first, count = (0, core.inputs) if of_inputs else (core.inputs, core.outputs)
    for column in range(first, first + count):
        tile, lane = tiles[channels[column] // WIDTH], channels[column] % WIDTH
        if instruction.operation == CLAMP:
            tile.clamped |= 1 << lane
            tile.clamp_level[lane] = word[column] / core.generator_full_scale
        else:
            tile.clamped &= ~(1 << lane)


@inner
def _capture(core: Record, tiles: Array, channels: Array, word: Array, codes: Array) -> None:
    for output in range(core.outputs):
        neuron = channels[core.inputs + output]
        codes[output] = _reading(core, tiles[neuron // WIDTH].state[neuron % WIDTH])
    core.correct = is_correct(codes, word[core.inputs :], -0.5, core.by_largest != 0)


@kernel
def advance(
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
    ticks: int,
) -> int:
    """Run for `ticks`, or until the generator finishes. Return the ticks that were run.

    Asked for no ticks, it only lets the instruction that is due begin.
    """
    core = cores[0]
    done = 0
    while True:
        span = ticks - done
        playing = core.remaining > 0
        instruction = program[core.counter]
        if playing:
            if not core.begun:
                if ticks and not span and instruction.ticks:
                    break
                core.begun = 1
                if core.listed:
                    core.row = playlist[core.position]
                columns = core.inputs + core.outputs
                # As in hardware, a wrong address wraps round rather than leaving the memory.
                first = core.row * columns if (core.row + 1) * columns <= memory.size else 0
                word = memory[first : first + columns]
                operation = instruction.operation
                if operation == RAMP:
                    core.gain_target, core.gain_ratio = instruction.gain, instruction.gain_ratio
                    core.noise_target, core.noise_ratio = instruction.noise, instruction.noise_ratio
                elif operation in (RELEASE, CLAMP):
                    _set_clamps(core, tiles, channels, word, instruction)
                    apply_clamps(cores, tiles, history)
                elif operation == CAPTURE:
                    start = core.position * core.outputs
                    _capture(core, tiles, channels, word, captures[start : start + core.outputs])
                elif operation == ADJUST:
                    core.adjustments += 1
                    period = instruction.operand
                    decay = period > 0 and core.adjustments % period == 0
                    for index in range(blocks.size):
                        chip_learning.adjust(core, blocks[index], synapses[index], decay)
            span = min(span, instruction.ticks - core.elapsed_ticks)
            core.elapsed_ticks += span
        for _ in range(span):
            chip_analog.tick(core, tiles, blocks, history)
        done += span
        if not playing or core.elapsed_ticks < instruction.ticks:
            break
        if instruction.operation == LATCH:
            for index in range(blocks.size):
                chip_learning.latch(core, blocks[index], history, instruction.operand & 1)
        core.presented += instruction.operation == ADJUST
        core.gain_ratio = core.noise_ratio = 1.0
        core.begun = core.elapsed_ticks = 0
        core.counter += 1
        if core.counter == core.end:
            core.counter = core.first
            core.position += 1
            core.remaining -= 1
            if not core.remaining:
                core.finished = core.listed
                break
    return done
