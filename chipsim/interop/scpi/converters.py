"""Single accesses to the XOR boards' A/D and D/A, through the driver's port."""

from chipsim.bus.bus import Process
from chipsim.bus.io_port import Batch
from chipsim.control.boards_driver import BoardsDriver
from chipsim.errors import SpecError
from chipsim.kernels.boards_port import CONVERT, MEASURE, WRITE


def _access(driver: BoardsDriver, operation: int, part: int, volts: float = 0) -> Process[float]:
    batch = Batch()
    place = batch.constant(volts)
    batch.add(operation, part, place)
    yield from driver.play(batch.finished())
    return float(batch.values[place])


def _link(driver: BoardsDriver, target: int, source: int) -> int:
    links, size = driver.network.links, driver.neurons
    if max(target, source) >= size or not links[target, source]:
        raise SpecError(
            f"there is no capacitor {target},{source}: the boards are wired {driver.network}, "
            f"{driver.network.connect}; name the neuron that it feeds, then the one that it reads"
        )
    return int(links.flat[: target * size + source].sum())


def _within_range(driver: BoardsDriver, volts: float) -> float:
    limit_v = driver.full_scale
    if abs(volts) > limit_v:
        raise SpecError(f"the D/A cannot make {volts:g} V; give -{limit_v:g} V to +{limit_v:g} V")
    return volts


def measure_neuron(driver: BoardsDriver, neuron: int) -> Process[float]:
    if neuron >= driver.neurons:
        raise SpecError(f"there is no neuron {neuron}; use 0 to {driver.neurons - 1}")
    return _access(driver, CONVERT, neuron)


def drive_neuron(driver: BoardsDriver, neuron: int, volts: float) -> Process[None]:
    return driver.clamp({neuron: _within_range(driver, volts) / driver.full_scale})


def measure_capacitor(driver: BoardsDriver, target: int, source: int) -> Process[float]:
    return _access(driver, MEASURE, driver.harness.hold_of_link[_link(driver, target, source)])


def charge_capacitor(driver: BoardsDriver, target: int, source: int, volts: float) -> Process[None]:
    link = _link(driver, target, source)
    driver.weights_v[link] = _within_range(driver, volts)
    yield from _access(driver, WRITE, driver.harness.hold_of_link[link], volts)
    driver.has_weights = True
