"""Whether a fault names a part that the machine has, and one that the network uses."""

import numpy as np

from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.driver import Driver
from chipsim.errors import SpecError
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.faults import DEAD_CHIP, OPEN_NODE, STUCK_LINE, Fault
from chipsim.spec.layout import chips_needed


def refuse_missing_part(fault: Fault, driver: Driver) -> None:
    board = driver.settings.board.name
    if isinstance(driver, ChipDriver) and fault.kind == DEAD_CHIP:
        if max(fault.parts) >= driver.layout.tiles:
            raise SpecError(
                f"{fault} names no chip of {board}, whose last is chip{driver.layout.tiles - 1}; "
                "use a lower number"
                + (", or raise cascade.chips" if driver.layout.is_cascade else "")
            )
        return
    if any(neuron >= driver.neurons for neuron in fault.parts):
        raise SpecError(f"{fault} names no neuron of {board}; use 0 to {driver.neurons - 1}")
    if len(fault.parts) == 2:
        target, source = fault.parts
        if not (
            driver.network.links[target, source]
            if isinstance(driver, BoardsDriver)
            else target != source
        ):
            raise SpecError(
                f"{fault} names no synapse of {board}; write I,J for one from neuron J to neuron I"
            )


def lateness(fault: Fault, end_ns: int, of_what: str) -> str | None:
    """Return a warning if a run or a test ended before the fault began."""
    if fault.at_ns is None or fault.at_ns > end_ns:
        return f"the fault {fault} is timed after the {of_what}'s end, and had no effect"
    return None


def is_fitted(fault: Fault, driver: Driver) -> bool:
    if isinstance(driver, BoardsDriver):  # an input and the bias have no amplifier
        network = driver.network
        return fault.kind != OPEN_NODE or fault.parts[0] not in (*network.inputs, network.bias)
    if isinstance(driver, ChipDriver) and len(fault.parts) == 2:
        tiles = [part // (1 if fault.kind == DEAD_CHIP else TILE_NEURONS) for part in fault.parts]
        return (max(tiles), min(tiles)) in driver.layout.chips
    return True


def is_used(fault: Fault, driver: Driver) -> bool:
    """Say whether the lesson's network has the faulty part."""
    network, placement = driver.lesson.network, driver.placement
    if fault.kind == STUCK_LINE:
        return True
    if fault.kind == DEAD_CHIP:
        return fault.parts in chips_needed(network, placement)
    if not np.isin(fault.parts, placement).all():
        return False
    neurons = [int(np.flatnonzero(placement == part)[0]) for part in fault.parts]
    if fault.kind == OPEN_NODE:  # a neuron that is always clamped never listens to its node
        return neurons[0] not in (*network.inputs, network.bias)
    return bool(
        network.links[neurons[0], neurons[-1]]
        or network.links[neurons[-1], neurons[0]]
        or len(neurons) == 1
    )
