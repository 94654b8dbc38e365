"""What a machine is made of, and putting its hardware, bus and driver together."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from chipsim.bus.bus import Bus, RegisterBus
from chipsim.bus.clock import Clock
from chipsim.bus.gpib import Gpib
from chipsim.bus.io_port import IoPort
from chipsim.bus.rounds import RoundsPlayer
from chipsim.bus.vme import Vme
from chipsim.control.boards_annealing import AnnealingBoardsDriver
from chipsim.control.chip_measuring import MeasuringChipDriver
from chipsim.control.driver import Driver
from chipsim.control.ideal_driver import IdealDriver
from chipsim.control.simulator_driver import SimulatorDriver
from chipsim.devices.boards_system import BoardsSystem
from chipsim.devices.chip_system import ChipSystem
from chipsim.devices.hardware import Hardware
from chipsim.errors import SpecError
from chipsim.spec.catalogue import BOARDS, SOFTWARE
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.faults import Fault, parse_faults
from chipsim.spec.harness import XOR_NETWORK, Harness, check_refresh
from chipsim.spec.layout import layout_for
from chipsim.spec.network import Network
from chipsim.spec.numbers import whole_number
from chipsim.spec.settings import Settings


@dataclass(frozen=True)
class Description:
    """All that it takes to build a machine."""

    settings: Settings
    seed: int
    die: int
    network: Network | None  # that it is built for; None for the board's full size
    faults: tuple[Fault, ...] = ()

    @classmethod
    def of(
        cls,
        settings: Settings,
        seed: object,
        die: object,
        network: Network | None,
        faults: str | Iterable[str] = (),
    ) -> Self:
        numbers = whole_number(seed, "seed"), whole_number(die, "die")
        return cls(settings, *numbers, network, parse_faults(faults, settings))


def assemble(env: Clock, description: Description) -> tuple[Hardware | None, Bus | None, Driver]:
    settings, network = description.settings, description.network
    seed, die = description.seed, description.die
    if settings.board.machine == SOFTWARE:
        if network and not network.two_way:
            return None, None, IdealDriver(env, settings, network)
        neurons = network.size if network else TILE_NEURONS
        return None, None, SimulatorDriver(env, settings, neurons, seed)
    if settings.board.machine == BOARDS:
        check_refresh(network or XOR_NETWORK, settings)  # first: a large harness takes a gigabyte
        harness = Harness(network or XOR_NETWORK)
        boards = BoardsSystem(env, settings, harness, seed, die)
        port = IoPort(env, boards, settings)
        return boards, port, AnnealingBoardsDriver(port, settings, harness, seed)
    layout = layout_for(settings, network)
    system = ChipSystem(env, settings, layout, seed, die)
    bus: RegisterBus
    if settings.value("bus.kind") == "vme":
        bus = Vme(env, system.devices, settings, layout)
    else:
        bus = Gpib(env, system.devices, settings)
    return system, bus, MeasuringChipDriver(bus, RoundsPlayer(bus, system), settings, layout)


def suits(driver: Driver, network: Network) -> bool:
    """Say whether a network can be loaded without building another machine."""
    if isinstance(driver, AnnealingBoardsDriver | IdealDriver):  # wired for one network
        return driver.network == network
    try:
        driver.place(network)
    except SpecError:
        return False
    return network.two_way or isinstance(driver, MeasuringChipDriver)
