"""What each fault does to the chips."""

from chipsim.devices.chip_array import ChipArray
from chipsim.kernels import sequencer
from chipsim.kernels.lanes import WIDTH
from chipsim.spec.faults import DEAD_CHIP, OPEN_NODE, STUCK_NEURON, Fault


def inject(array: ChipArray, fault: Fault) -> None:
    if fault.kind == DEAD_CHIP:
        _kill(array, *fault.parts)
    elif fault.kind == STUCK_NEURON:
        _stick_neuron(array, fault.parts[0], fault.value)
    elif fault.kind == OPEN_NODE:
        tile, lane = divmod(fault.parts[0], WIDTH)
        array.tiles["open"][tile] |= 1 << lane
        array.tiles["current_per_count"][tile, lane] = 0
    else:
        for target, source in (fault.parts, fault.parts[::-1]):
            _stick_synapse(array, target, source, int(fault.value))
    sequencer.apply_clamps(array.cores, array.tiles, array.history)


def _stick_neuron(array: ChipArray, neuron: int, level: float) -> None:
    tile, lane = divmod(neuron, WIDTH)
    array.tiles["stuck"][tile] |= 1 << lane
    array.tiles["stuck_level"][tile, lane] = level


def _stick_synapse(array: ChipArray, target: int, source: int, weight: int) -> None:
    """Its counter is stuck. Its cuts still work, so a network that does not use it is unharmed."""
    block = array.block_of.get((target // WIDTH, source // WIDTH))
    if block is not None:
        synapses, column, bit = array.synapses[block], source % WIDTH, 1 << target % WIDTH
        if not synapses["written"]:
            synapses["conducts"][column] |= bit
        synapses["connected"][column] |= bit
        synapses["stuck"][column] |= bit
        synapses["weight"][column, target % WIDTH] = weight
        array.convert(block)


def _kill(array: ChipArray, row: int, column: int) -> None:
    """Its synapses drive no current, and its neurons sit at mid-supply, where they move none."""
    for block in {array.block_of.get((row, column)), array.block_of.get((column, row))}:
        if block is not None:
            array.synapses["dead"][block], array.synapses["conducts"][block] = 1, 0
            array.convert(block)
    for neuron in range(WIDTH * row, WIDTH * (row + 1)) if row == column else ():
        _stick_neuron(array, neuron, 0)
