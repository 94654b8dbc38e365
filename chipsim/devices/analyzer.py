"""The data analyzer: it converts neuron voltages, and keeps the outputs of each pattern in a burst.

CAPTURES   what step 5 read, pattern after pattern. Reading it withdraws the request for service.
STATES     every neuron, converted at the time of the request
"""

from collections.abc import Callable

import numpy as np

from chipsim.bus import registers
from chipsim.bus.bus import Device
from chipsim.bus.registers import Register
from chipsim.devices.chip_array import ChipArray
from chipsim.kernels import sequencer
from chipsim.spec.settings import Settings
from chipsim.state import Stateful


class DataAnalyzer(Device, Stateful):
    STATE = ("captures",)

    def __init__(
        self, array: ChipArray, settings: Settings, before_access: Callable[[], None]
    ) -> None:
        self._array, self._before_access = array, before_access
        self.captures = np.zeros(settings.whole("generator.burst") * array.layout.neurons, np.int8)
        self.words = {
            registers.CAPTURES: self.captures.size,
            registers.STATES: array.layout.neurons,
        }

    def read(self, register: Register, index: int, count: int) -> bytes:
        self._before_access()
        if register is registers.CAPTURES:
            codes = self.captures
            self._array.core["finished"] = 0
        else:
            codes = np.empty(index + count, np.int8)
            sequencer.read_states(self._array.cores, self._array.tiles, codes)
        return codes[index : index + count].tobytes()  # a word is one signed byte
