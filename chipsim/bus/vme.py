r"""VMEbus, A32 and D16, with the controller as master. A line is traced as 1 when asserted.

Address    the device's window, + the register's number (low four bits) x 0x1000 on a chip or
           0x1000000 on an instrument, + the byte. The even byte of a word is on D15..D8.
Cycles     single, each with its address; or, from vme.block_from bytes, blocks that stay within
           256-byte boundaries. If nothing acknowledges in vme.timeout, the bus timer asserts BERR.
           No data strobe may begin while DTACK is asserted; the master waits as long for its end.
Strobes    VME has no broadcast, so the generator's step strobes use P2 lines: `vme.step`.

Timing     A      =X===================X=
           AS     ____/------------\_____     after vme.address_setup
           DS     _____/----------\______
           DTACK  __________/--------\___

Not modelled: arbitration, interrupt acknowledge cycles, a crate's limit of 21 slots.
"""

from collections.abc import Mapping

import numpy as np
import simpy

from chipsim.bus.bus import Device, Edges, RegisterBus
from chipsim.bus.clock import Clock, Process
from chipsim.bus.registers import Register
from chipsim.errors import BusError, BusHeldError
from chipsim.spec import addresses
from chipsim.spec.faults import DATA_LINES
from chipsim.spec.layout import Layout
from chipsim.spec.settings import Settings
from chipsim.trace.signals import Signal

_BLOCK_BYTES = 256
_SINGLE_MODIFIER, _BLOCK_MODIFIER = 0x09, 0x0B  # A32, non-privileged
_STROBES = ("as", "ds", "ds0", "ds1", "write", "dtack", "berr")


class Vme(RegisterBus):
    KIND = "vme"
    LINES = (
        (Signal("vme.addr", 32), 0),
        (Signal("vme.am", 6), 0),
        (Signal("vme.data", 16), 0),
        *((Signal(f"vme.{name}", 1), 0) for name in _STROBES),
        *((Signal(name, 1), 0) for name in DATA_LINES["vme"]),
    )

    def __init__(
        self,
        env: Clock,
        devices: Mapping[str, Device],
        settings: Settings,
        layout: Layout,
    ) -> None:
        super().__init__(env, devices, settings)
        self._windows = addresses.on_vme(settings.whole, layout.chips, settings.board.chips)

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._setup_ns = settings.whole("vme.address_setup")
        self._timeout_ns = settings.whole("vme.timeout")
        self._cycle_ns = settings.whole("vme.cycle_time")
        self._block_cycle_ns = settings.whole("vme.block_cycle_time")
        self._block_from = settings.whole("vme.block_from")

    def _write(self, device: str, register: Register, data: bytes, index: int) -> Process[None]:
        address = self._address(device, register, index)
        slave = yield from self._reach(device, address, is_write=True)
        data = self.garbled(data, address)
        yield self._transfer(address, data, is_write=True)
        slave.write(register, index, data)

    def _read(self, device: str, register: Register, count: int, index: int) -> Process[bytes]:
        address = self._address(device, register, index)
        slave = yield from self._reach(device, address, is_write=False)
        data = self.garbled(slave.read(register, index, count), address)
        yield self._transfer(address, data, is_write=False)
        return data

    def write_ns(self, device: str, register: Register, count: int, index: int) -> int:
        address = self._address(device, register, index)
        return self._over_after_ns(self._transfer_ns(address, count * register.word.size))

    read_ns = write_ns

    def _address(self, device: str, register: Register, index: int) -> int:
        window = self._windows[device]
        stride = 0x1000 if len(window) == addresses.CHIP_WINDOW else 0x100_0000
        return window.start + (register.number & 0xF) * stride + index * register.word.size

    def _reach(self, name: str, address: int, is_write: bool) -> Process[Device]:
        """Return the device, or time out."""
        device, dtack = self.devices[name], self.stuck_handshake()
        if device.answers() and dtack is None:
            return device
        end_ns = self._setup_ns + self._timeout_ns
        edges: Edges = [
            ("vme.addr", 0, address),
            ("vme.am", 0, _SINGLE_MODIFIER),
            ("vme.write", 0, is_write),
        ]
        if dtack and self.levels[dtack]:
            yield self._occupy(end_ns, lambda: edges)
            raise BusHeldError(
                f"bus error: {name} cannot be reached at VME address {address:#010x} "
                "(DTACK is never released)"
            )
        edges += [
            *(
                (f"vme.{line}", [self._setup_ns, end_ns + self._setup_ns], [1, 0])
                for line in _STROBES[:4]
            ),
            ("vme.berr", [end_ns, end_ns + 2 * self._setup_ns], [1, 0]),
        ]
        yield self._occupy(end_ns + 2 * self._setup_ns, lambda: edges)
        raise BusError(f"bus error: {name} does not answer at VME address {address:#010x} (BERR)")

    def _is_block(self, size: int) -> bool:
        return 0 < self._block_from <= size

    def _transfer_ns(self, address: int, size: int) -> int:
        last = address + size - 1
        words = last // 2 - address // 2 + 1
        blocks = last // _BLOCK_BYTES - address // _BLOCK_BYTES + 1
        addressed = blocks if self._is_block(size) else words
        return (
            addressed * (self._setup_ns + self._cycle_ns)
            + (words - addressed) * self._block_cycle_ns
        )

    def _transfer(self, address: int, data: bytes, is_write: bool) -> simpy.Event:
        duration_ns = self._transfer_ns(address, len(data))
        return self._occupy(duration_ns, lambda: self._edges(address, data, is_write))

    def _edges(self, address: int, data: bytes, is_write: bool) -> Edges:
        padding = address % 2, (address + len(data)) % 2
        words = np.pad(np.frombuffer(data, np.uint8), padding).view(">u2")
        upper, lower = np.pad(np.ones(len(data), np.bool_), padding).reshape(-1, 2).T
        at = address - padding[0] + 2 * np.arange(words.size)
        is_block = self._is_block(len(data))
        addressed = (at % _BLOCK_BYTES == 0) | (at == at[0]) | (not is_block)
        cycles_ns = np.where(addressed, self._cycle_ns, self._block_cycle_ns)
        ends_ns = np.cumsum(cycles_ns + self._setup_ns * addressed)
        starts_ns, eighth_ns = ends_ns - cycles_ns, cycles_ns // 8
        strobed_ns, acknowledged_ns, released_ns, idle_ns = (
            starts_ns + k * eighth_ns for k in (1, 4, 6, 7)
        )
        valid_ns = starts_ns if is_write else acknowledged_ns - eighth_ns
        edges: Edges = [
            ("vme.addr", starts_ns[addressed] - self._setup_ns, at[addressed]),
            ("vme.am", 0, _BLOCK_MODIFIER if is_block else _SINGLE_MODIFIER),
            ("vme.write", 0, is_write),
            ("vme.as", starts_ns[addressed], 1),
            ("vme.as", released_ns[np.roll(addressed, -1)], 0),
            ("vme.dtack", acknowledged_ns, 1),
            ("vme.dtack", idle_ns, 0),
            ("vme.data", valid_ns, words),
            *((line, valid_ns, words >> bit & 1) for bit, line in enumerate(DATA_LINES["vme"])),
        ]
        for line, used in (("vme.ds", upper | lower), ("vme.ds1", upper), ("vme.ds0", lower)):
            edges += [(line, strobed_ns[used], 1), (line, released_ns[used], 0)]
        return edges
