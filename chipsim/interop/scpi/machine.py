"""The commands that power on, name, test, break and watch the machine."""

import os
from decimal import Decimal
from typing import Any

from chipsim import units
from chipsim.interop.scpi.device import Device, command
from chipsim.interop.scpi.formats import Format, Reply
from chipsim.interop.scpi.parameters import duration, text, whole
from chipsim.interop.scpi.syntax import Word
from chipsim.sim.rig import Rig
from chipsim.spec.board import load_board
from chipsim.version import VERSION

NEURON = whole(0, lambda device: device.rig.machine.driver.neurons - 1)


def _seconds_left(device: "MachineCommands") -> Decimal:
    machine = device.rig.machine
    left_ns = max(units.LONGEST_NS - machine.now_ns, 0)
    tick_ns = machine.settings.tick_ns if machine.hardware else 1
    return Decimal(left_ns - left_ns % tick_ns) / units.NS_PER_SECOND


class MachineCommands(Device):
    """Takes the arguments of `Rig`, to which *RST returns."""

    def __init__(self, board: str | os.PathLike[str] = "learning-chip", **options: Any) -> None:
        super().__init__()
        self._board, self._options = load_board(board), options
        self.reset()

    def _fresh_rig(self, **changed: int) -> Rig:
        return Rig(self._board, **{**self._options, **changed})

    @command("*RST")
    def reset(self) -> None:
        self.rig, self.format = self._fresh_rig(), Format()

    @command("SYSTem:RESTart", whole(), whole())
    def restart(self, seed: int, die: int | None = None) -> None:
        die = self.rig.machine.description.die if die is None else die
        self.rig = self._fresh_rig(seed=seed, die=die)

    @command("*IDN?")
    def identity(self) -> Reply:
        die = self.rig.machine.description.die
        return Word("chipsim"), Word(self._board.machine), die, Word(VERSION)

    @command("SYSTem:BOARd?")
    def board(self) -> Reply:
        return self._board.name

    @command("SYSTem:NEURons?")
    def neurons(self) -> Reply:
        return self.rig.machine.driver.neurons

    @command("*TST?")
    def self_test(self) -> Reply:
        """The standard wants the instrument left as it was, so a copy is tested."""
        machine = self.rig.machine
        return int(machine.hardware is not None and not Rig.of(machine.copy()).selftest().passed)

    @command("FAULt[:INJect]", text)
    def inject(self, fault: str) -> None:
        self.rig.inject(fault)

    @command("FAULt:LIST?")
    def injected_faults(self) -> Reply:
        return tuple(map(str, self.rig.machine.description.faults)) or ""

    @command("FAULt:FIND?")
    def find_faults(self) -> Reply:
        return tuple(self.rig.selftest().faults) or ""

    @command("PROBe?", text)
    def probe(self, signal: str) -> Reply:
        return float(self.rig.probe(signal))

    @command("TIME[:NOW]?")
    def now(self) -> Reply:
        return self.rig.now

    @command("TIME:WAIT", duration(_seconds_left))
    def wait(self, span: str) -> None:
        self.rig.wait(span)
