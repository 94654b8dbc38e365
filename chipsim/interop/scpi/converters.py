"""The commands that make single accesses to the XOR boards' A/D and D/A."""

from chipsim.bus.clock import Process
from chipsim.bus.io_port import Batch
from chipsim.control.boards_driver import BoardsDriver
from chipsim.errors import SpecError
from chipsim.interop.scpi.device import command
from chipsim.interop.scpi.formats import Reply
from chipsim.interop.scpi.machine import NEURON, MachineCommands
from chipsim.interop.scpi.parameters import real
from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.kernels.boards_port import CONVERT, MEASURE, WRITE

_VOLTS = real(
    lambda device: -device._boards.full_scale, lambda device: device._boards.full_scale, "V"
)


def _access(driver: BoardsDriver, operation: int, part: int, volts: float = 0) -> Process[float]:
    batch = Batch()
    place = batch.constant(volts)
    batch.add(operation, part, place)
    yield from driver.play(batch.finished())
    return float(batch.values[place])


class ConverterCommands(MachineCommands):
    @property
    def _boards(self) -> BoardsDriver:
        driver = self.rig.machine.driver
        if not isinstance(driver, BoardsDriver):
            raise ScpiError(
                Code.HARDWARE_MISSING,
                f"{self._board.name} has no such converter; start with --board xor-boards",
            )
        return driver

    def _link(self, target: int, source: int) -> int:
        network = self._boards.network
        if not network.links[target, source]:
            raise SpecError(
                f"there is no capacitor {target},{source}: the boards are wired {network}, "
                f"{network.connect}; name the neuron that it feeds, then the one that it reads"
            )
        return int(network.links.flat[: target * len(network.links) + source].sum())

    def _measure(self, operation: int, part: int) -> float:
        access = _access(self._boards, operation, part)
        return float(self.rig.run(lambda _: access))

    @command("MEASure:VOLTage[:DC]?", NEURON)
    def measure_neuron(self, neuron: int) -> Reply:
        return self._measure(CONVERT, neuron)

    @command("MEASure:WEIGht?", NEURON, NEURON)
    def measure_capacitor(self, target: int, source: int) -> Reply:
        return self._measure(MEASURE, self._boards.harness.hold_of_link[self._link(target, source)])

    @command("SOURce:VOLTage", NEURON, _VOLTS)
    def drive_neuron(self, neuron: int, level_v: float) -> None:
        self.rig.clamp({neuron: level_v / self._boards.full_scale})

    @command("SOURce:WEIGht", NEURON, NEURON, _VOLTS)
    def charge_capacitor(self, target: int, source: int, level_v: float) -> None:
        link = self._link(target, source)

        def charge(driver: BoardsDriver) -> Process[None]:
            driver.weights_v[link] = level_v
            yield from _access(driver, WRITE, driver.harness.hold_of_link[link], level_v)
            driver.has_weights = True

        self.rig.run(charge)
