r"""GPIB (IEEE 488.1): byte-wide, with a three-wire handshake. A line is traced as 1 when asserted.

Message    UNL, a talk and a listen address, under ATN; then data, with EOI on the last byte
Write      register (1 byte), word index (3), the words
Read       register + 0x80, word index (3), word count (3); then a second message brings the words
Chips      are one instrument: a write to its register 0x00 selects the chip for later messages

Timing     DIO   =X==============X=
           DAV   ______/-----\_____    after gpib.settling_time, for half of gpib.handshake_time
           NRFD  ________/-------\_
           NDAC  ----------\___/---

A message whose addressing or header is garbled by a stuck line reaches no one.

Not modelled: polls, slow listeners, cable length.
"""

from collections.abc import Mapping

import numpy as np
import simpy

from chipsim.bus.bus import Device, Edges, RegisterBus
from chipsim.bus.clock import Clock, Process
from chipsim.bus.registers import Register
from chipsim.bus.word import Word
from chipsim.errors import BusError, SpecError
from chipsim.kernels.compiler import Array
from chipsim.spec import addresses
from chipsim.spec.faults import DATA_LINES
from chipsim.spec.settings import Settings
from chipsim.trace.signals import Signal

_CONTROLLER = 0
_LISTEN, _TALK, _UNLISTEN = 0x20, 0x40, 0x3F
_ADDRESSING_BYTES = 3
_WRITE = Word(reading="u1", register="u7", index="u24")
_READ = Word(reading="u1", register="u7", index="u24", count="u24")
_MOST_WORDS = 2**24 - 1  # that a header can count
_SELECT = Word(chip="u16")


def _addressing(talker: int, listener: int) -> bytes:
    return bytes([_UNLISTEN, _TALK + talker, _LISTEN + listener])


def _refuse_uncountable(register: Register, words: int) -> None:
    if words > _MOST_WORDS:
        raise SpecError(
            f"a transfer of {register.name} counts {words:,} words, but a GPIB header holds at "
            f"most {_MOST_WORDS:,}; lower generator.burst"
        )


class Gpib(RegisterBus):
    KIND = "gpib"
    STATE = ("selected",)
    LINES = (
        (Signal("gpib.dio", 8), 0),
        (Signal("gpib.atn", 1), 0),
        (Signal("gpib.eoi", 1), 0),
        (Signal("gpib.dav", 1), 0),
        (Signal("gpib.nrfd", 1), 0),
        (Signal("gpib.ndac", 1), 1),
        *((Signal(name, 1), 0) for name in DATA_LINES["gpib"]),
    )

    def __init__(self, env: Clock, devices: Mapping[str, Device], settings: Settings) -> None:
        super().__init__(env, devices, settings)
        self._addresses = addresses.on_gpib(settings.whole)
        chips = [name for name in devices if name not in self._addresses]
        self._slots = {name: slot for slot, name in enumerate(chips)}
        self.selected = 0

    def configure(self, settings: Settings) -> None:
        super().configure(settings)
        self._settling_ns = settings.whole("gpib.settling_time")
        self._byte_ns = self._settling_ns + settings.whole("gpib.handshake_time")

    def _write(self, device: str, register: Register, data: bytes, index: int) -> Process[None]:
        _refuse_uncountable(register, index)
        address, header = self._reach(device), _WRITE.pack(register=register.number, index=index)
        yield self._message(_CONTROLLER, address, header + data)
        self._listener(device, address, header).write(register, index, self.garbled(data))

    def _read(self, device: str, register: Register, count: int, index: int) -> Process[bytes]:
        _refuse_uncountable(register, max(index, count))
        address = self._reach(device)
        request = _READ.pack(reading=1, register=register.number, index=index, count=count)
        yield self._message(_CONTROLLER, address, request)
        data = self._listener(device, address, request).read(register, index, count)
        yield self._message(address, _CONTROLLER, data)
        return self.garbled(data)

    def write_ns(self, device: str, register: Register, count: int, index: int) -> int:
        return self._over_after_ns(self._message_ns(_WRITE.size + count * register.word.size))

    def read_ns(self, device: str, register: Register, count: int, index: int) -> int:
        sizes = _READ.size, count * register.word.size
        return sum(self._over_after_ns(self._message_ns(size)) for size in sizes)

    def selecting_ns(self, chips: Array) -> int:
        if len(self._slots) == 1:
            return 0
        changes = np.count_nonzero(np.diff(chips, prepend=self.selected))
        return int(changes) * self._over_after_ns(self._message_ns(_WRITE.size + _SELECT.size))

    def hold(self, duration_ns: int, chips: Array) -> simpy.Event:
        self.selected = int(chips[-1]) if chips.size else self.selected
        return super().hold(duration_ns, chips)

    def sense(self, level: int) -> Process[dict[str, int]]:
        """Drive every line to a level with no device addressed, and return what is on them."""
        yield self._occupy(self._byte_ns, list)
        return {line: int(self._shown(line, level)) for line in self._lines}

    def _reach(self, device: str) -> int:
        """Return a device's address, having queued the message that selects it if it is a chip."""
        if device in self._addresses:
            return self._addresses[device]
        rack = self._addresses[addresses.RACK]
        if self._slots[device] != self.selected:
            self.selected = self._slots[device]
            self._message(_CONTROLLER, rack, _WRITE.pack() + _SELECT.pack(chip=self.selected))
        return rack

    def _listener(self, name: str, address: int, header: bytes) -> Device:
        device = self.devices[name]
        if self._any_stuck:
            header = _addressing(_CONTROLLER, address) + header
        if device.answers() and self.garbled(header) == header and not self.stuck_handshake():
            return device
        slot = f", chip select {self._slots[name]}" if name in self._slots else ""
        raise BusError(f"bus error: {name} does not answer at GPIB address {address}{slot}")

    def _message_ns(self, size: int) -> int:
        return (_ADDRESSING_BYTES + size) * self._byte_ns

    def _message(self, talker: int, listener: int, data: bytes) -> simpy.Event:
        return self._occupy(
            self._message_ns(len(data)), lambda: self._edges(talker, listener, data)
        )

    def _edges(self, talker: int, listener: int, data: bytes) -> Edges:
        sent = np.frombuffer(self.garbled(_addressing(talker, listener) + data), np.uint8)
        starts_ns = np.arange(sent.size) * self._byte_ns
        end_ns = sent.size * self._byte_ns
        valid_ns = starts_ns + self._settling_ns
        phase_ns = (self._byte_ns - self._settling_ns) // 6
        return [
            ("gpib.dio", starts_ns, sent),
            ("gpib.dio", end_ns, 0),
            *(
                (line, np.append(starts_ns, end_ns), np.append(sent >> bit & 1, 0))
                for bit, line in enumerate(DATA_LINES["gpib"])
            ),
            ("gpib.atn", [0, _ADDRESSING_BYTES * self._byte_ns], [1, 0]),
            ("gpib.eoi", [starts_ns[-1], end_ns], [1, 0]),
            ("gpib.dav", valid_ns, 1),
            ("gpib.nrfd", valid_ns + phase_ns, 1),
            ("gpib.ndac", valid_ns + 2 * phase_ns, 0),
            ("gpib.dav", valid_ns + 3 * phase_ns, 0),
            ("gpib.ndac", valid_ns + 4 * phase_ns, 1),
            ("gpib.nrfd", valid_ns + 5 * phase_ns, 0),
        ]
