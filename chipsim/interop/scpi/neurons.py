"""The commands that reach weights and neurons, with or without a task."""

import math

import numpy as np

from chipsim.errors import SpecError
from chipsim.interop.scpi.device import command
from chipsim.interop.scpi.formats import Reply
from chipsim.interop.scpi.machine import NEURON, MachineCommands
from chipsim.interop.scpi.parameters import as_given, real, text, whole
from chipsim.interop.scpi.syntax import Datum


class NeuronCommands(MachineCommands):
    @command("WEIGhts[:DATA]", as_given)
    def write_weights(self, first: Datum, *more: Datum) -> None:
        weights = self.format.array([first, *more])
        size = math.isqrt(weights.size)
        if not size or size**2 != weights.size:
            raise SpecError(f"{weights.size} weights make no square matrix; send N x N, by rows")
        matrix, driver = weights.reshape(size, size), self.rig.machine.driver
        connected = None
        if self.rig.machine.controller and size <= driver.neurons:
            # Or the steps would go on to learn on pairs that are not the lesson's.
            links = np.zeros((driver.neurons, driver.neurons), np.bool_)
            links[np.ix_(driver.placement, driver.placement)] = driver.lesson.network.links
            connected = links[:size, :size] | (matrix != 0)
            connected |= connected.T
        self.rig.write_weights(matrix, connected)

    @command("WEIGhts[:DATA]?", whole(1, lambda device: device.rig.machine.driver.neurons))
    def read_weights(self, size: int | None = None) -> Reply:
        return self.rig.read_weights()[:size, :size]

    @command("NEURon:CLAMp", NEURON, real(-1, 1))
    def clamp(self, neuron: int, state: float) -> None:
        self.rig.clamp({neuron: state})

    @command("NEURon:RELease", NEURON)
    def release(self, *neurons: int) -> None:
        self.rig.release(neurons or None)

    @command("NEURon:ANNeal", text)
    def anneal(self, kind: str = "mean-field") -> None:
        self.rig.anneal(kind.lower())

    @command("NEURon:STATes?")
    def states(self) -> Reply:
        return self.rig.read_states()
