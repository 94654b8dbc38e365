"""The datasheet's equations, written plainly in double precision, with no tiles."""

import numpy as np
from support import FAST, UNIT_A, of_neurons

# Offsets stay on: without them, a net input of exactly 0 leaves a sign to rounding.
PLAIN = FAST | {"mismatch.synapse_gain": 0}


class PlainChip:
    """docs/learning-chip.md with a 100 ns tick and a 10 us anneal. Currents are in weight units."""

    def __init__(self, weights, offsets, noise, fan_in=31):
        self.weights, self.offsets, self.samples = np.array(weights), offsets, iter(noise)
        self.node, self.state = offsets.copy(), np.tanh(offsets)
        self.gain, self.gain_target, self.noise = 1.0, 1.0, 0.0
        self.clamps = {}
        self.hotter = np.sqrt(max(fan_in / 31, 1))

    def clamp(self, neurons, levels):
        self.clamps.update(zip(neurons, levels, strict=True))
        self.state[list(self.clamps)] = list(self.clamps.values())

    def tick(self, gain=None, noise=0.0):
        self.gain_target = gain or self.gain_target
        gain = self.gain_target
        slew = 10 ** (100 / 500)
        self.gain = np.clip(gain, self.gain / slew, self.gain * slew)
        self.noise = np.clip(noise, self.noise - 12.5, self.noise + 12.5)
        current = self.weights @ np.clip(2.5 * self.state, -1, 1) + self.offsets
        if self.noise:
            current += self.noise * next(self.samples)
        self.node += (1 - np.exp(-100 / 280)) * (current - self.node)
        self.state = np.tanh(self.gain * self.node)
        self.clamp([], [])
        return self.node.copy()

    def schedule(self, kind):
        """Return the gain and the noise that an anneal asks for at each tick."""
        gain = 1 if kind == "boltzmann" else 0.01
        noise = 0 if kind == "mean-field" else 30 * self.hotter
        fall = 60 * self.hotter**3
        shares = [0] * 15 + [k / 85 for k in range(1, 86)]
        return [(gain ** (1 - share) / self.hotter, noise / fall**share) for share in shares]

    def anneal(self, kind):
        return [self.tick(*controls) for controls in self.schedule(kind)]

    def latch(self):
        self.tick()
        return np.outer(self.state > 0, self.state > 0) | np.outer(self.state <= 0, self.state <= 0)

    def present(self, kind, inputs, outputs, pattern, is_deep):
        self.clamps = {n: level for n, level in self.clamps.items() if n not in outputs}
        self.tick()
        self.clamp(inputs, pattern)
        self.tick()
        self.anneal(kind)
        student = self.latch()
        self.tick()
        self.clamp(outputs, pattern)
        if is_deep:
            self.anneal(kind)
        else:
            for _ in range(6):
                self.tick()
        teacher = self.latch()
        self.weights = np.clip(self.weights + teacher - student, -15, 15)
        self.tick()


def offsets_of(rig, size):
    return np.array([rig.probe(name) for name in of_neurons("node", range(size))]) / UNIT_A
