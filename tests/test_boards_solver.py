"""The boards' solver against a plain fine-step integration of the same circuit."""

import numpy as np
import pytest
from support import value_at

import chipsim

RANGE_V, GAIN, TAU_S, SLEW_V_PER_S = 10, 0.3, 5e-6, 13e6
RESISTANCE_OHM, ACQUISITION_S, INJECTED_C = 290, 20e-6, 5e-12
STEP_S = 40e-9

# layers, connections, largest weight, capacitance, leakage
CIRCUITS = {
    "xor": ("2-2-1", "layered", 5, 10e-9, 80e-12),
    "deep": ("2-2-2-2-2-1", "layered", 5, 10e-9, 80e-12),
    "large weights": ("2-4-1", "direct", 9.9, 10e-9, 80e-12),
    "small capacitors": ("2-2-1", "layered", 5, 0.5e-9, 80e-12),
    "large capacitors": ("2-2-1", "layered", 5, 100e-9, 80e-12),
    "heavy leakage": ("2-2-1", "layered", 5, 10e-9, 2e-6),
    "recurrent": ("2-2-1", "recurrent", 3, 10e-9, 80e-12),
}


class Bench:
    """A network in its steep region is looked at through refresh slots and a rewritten weight."""

    def __init__(self, circuit, path, settings):
        layers, connect, largest_v, self.capacitance_f, self.leakage_a = CIRCUITS[circuit]
        self.rig = rig = chipsim.Rig(
            "xor-boards",
            layers=layers,
            connect=connect,
            without="mismatch",
            settings={
                "capacitor.capacitance": f"{self.capacitance_f}F",
                "capacitor.leakage": f"{self.leakage_a}A",
                "refresh.noise": 0,
                "dac.bits": 24,
                **settings,
            },
        )
        pairs = [name.removeprefix("synapses.w").split("_") for name in rig.signals("synapses.*")]
        self.links = sorted(((int(i), int(j)) for i, j in pairs), key=lambda link: link[::-1])
        self.size = len(rig.signals("neurons.out*"))
        self.holds = [f"synapses.w{i}_{j}" for i, j in self.links]
        self.holds += ["neurons.port0", "neurons.port1"]
        self.outputs = [f"neurons.out{n}" for n in range(2, self.size - 1)]
        random, weights = np.random.default_rng(0), np.zeros((self.size, self.size))
        for i, j in self.links:
            if j < self.size - 1:
                weights[i, j] = largest_v * random.uniform(0.7, 1) * (-1 if i == j + 1 else 1)
        rig.set({"refresh.period": f"{90 * len(self.holds)}us"})
        rig.write_weights(weights)
        rig.clamp({0: 0.05, 1: -0.04})
        rig.wait(f"{90 * len(self.holds) * 20 + 45 - round(rig.now * 1e6)}us")

        self.start_s, self.times_s, self.probed = rig.now, [], []
        self.start_v = [rig.probe(name) for name in self.holds]
        self.start_outputs_v = [rig.probe(name) for name in self.outputs]
        self.written_v = [weights[link] for link in self.links] + [0.5, -0.4]
        with rig.trace(path):
            self.look(100)
            self.rewritten_s = rig.now
            rig.write_weights(weights[:3, :3] * [0.9, 1, 1])
            self.look(50)
        self.trace = chipsim.read_trace(path)

    def look(self, count):
        for _ in range(count):
            self.rig.wait("3us")
            self.times_s.append(self.rig.now)
            self.probed.append([self.rig.probe(name) for name in self.outputs])

    def capacitor_v(self, hold, times_s):
        """Only the times of the connections, and their random kicks, are taken from the trace."""

        def drooped(volts, since_s):
            lost_v = self.leakage_a / self.capacitance_f * (times_s - since_s)
            return np.sign(volts) * np.maximum(abs(volts) - lost_v, 0)

        volts = drooped(self.start_v[hold], self.start_s)
        changes_s, channels = self.trace["dac.channel"]
        tau_s = RESISTANCE_OHM * self.capacitance_f
        for closed_s in changes_s[channels == hold]:
            from_v = value_at(self.trace[self.holds[hold]], closed_s)
            to_v = self.written_v[hold] * (0.9 if hold == 0 and closed_s > self.rewritten_s else 1)
            charging = to_v + (from_v - to_v) * np.exp(-abs(times_s - closed_s) / tau_s)
            held_v = to_v + (from_v - to_v) * np.exp(-ACQUISITION_S / tau_s)
            held = drooped(held_v + INJECTED_C / self.capacitance_f, closed_s + ACQUISITION_S)
            stages = [times_s < closed_s, times_s < closed_s + ACQUISITION_S]
            volts = np.select(stages, [volts, charging], held)
        return volts

    def integrated(self):
        """Return times and the free neurons' outputs, by the midpoint method."""
        edges_s = np.arange(self.start_s, self.rig.now + STEP_S, STEP_S)
        middles_s = edges_s[:-1] + STEP_S / 2
        weights = np.zeros((middles_s.size, self.size, self.size))
        for hold, (i, j) in enumerate(self.links):
            weights[:, i, j] = self.capacitor_v(hold, middles_s) * GAIN / RANGE_V
        fixed = weights[:, 2:-1, -1] * RANGE_V
        for n in range(2):
            fixed += weights[:, 2:-1, n] * self.capacitor_v(len(self.links) + n, middles_s)[:, None]

        def rate(out, among, driven):
            pull = (RANGE_V * np.tanh(among @ out + driven) - out) / TAU_S
            return np.minimum(np.maximum(pull, -SLEW_V_PER_S), SLEW_V_PER_S)

        outputs = [np.array(self.start_outputs_v)]
        for now in zip(weights[:, 2:-1, 2:-1], fixed, strict=True):
            out = outputs[-1]
            outputs.append(out + STEP_S * rate(out + STEP_S / 2 * rate(out, *now), *now))
        return edges_s, np.array(outputs)

    def errors_v(self):
        """Return how far the outputs move, and the worst errors of the probes and of the trace."""
        times_s, outputs = self.integrated()
        probed, traced = [], []
        for name, true_v, seen_v in zip(
            self.outputs, outputs.T, np.transpose(self.probed), strict=True
        ):
            changes_s, values = self.trace[name]
            probed.append(abs(seen_v - np.interp(self.times_s, times_s, true_v)).max())
            traced.append(abs(values - np.interp(changes_s, times_s, true_v)).max())
        return np.ptp(outputs, axis=0).max(), max(probed), max(traced)


@pytest.mark.parametrize("circuit", CIRCUITS)
def test_outputs_follow_a_plain_integration_through_glitches_and_writes(circuit, tmp_path):
    swing_v, probed_v, traced_v = Bench(circuit, tmp_path / "w.vcd", {}).errors_v()
    print(f"{circuit}: swing {swing_v:.3f} V, readings {probed_v:.4f} V, trace {traced_v:.4f} V")
    assert swing_v > 0.1
    assert max(probed_v, traced_v) < 0.01


def test_finer_steps_come_nearer_to_the_integration(tmp_path):
    fine = {"solver.steps": 20, "solver.tolerance": "10uV"}
    assert max(Bench("xor", tmp_path / "w.vcd", fine).errors_v()[1:]) < 0.0003


def test_skipping_what_is_forgotten_is_sound_in_the_steepest_network(tmp_path):
    """The trace skips nothing. Every weight is at its limit, and every neuron near 0 V."""
    settings = {
        "refresh.period": "8ms",
        "refresh.glitch": "1mV",
        "refresh.noise": 0,
        "capacitor.injected_charge": 0,
        "solver.steps": 10,
        "solver.tolerance": "10uV",
    }
    rig = chipsim.Rig("xor-boards", layers="2-4-4-1", without="mismatch,leakage", settings=settings)
    weights = np.zeros((12, 12))
    weights[2:6, :2] = weights[6:10, 2:6] = weights[10, 6:10] = 9.9
    rig.write_weights(weights)
    rig.wait("40ms")
    times_s, probed = [], []
    with rig.trace(tmp_path / "w.vcd", signals="neurons.out10"):
        for _ in range(800):
            rig.wait("10us")
            times_s.append(rig.now)
            probed.append(rig.probe("neurons.out10"))
    traced = np.interp(times_s, *chipsim.read_trace(tmp_path / "w.vcd")["neurons.out10"])
    assert np.ptp(traced) > 0.002
    np.testing.assert_allclose(probed, traced, atol=0.0002)
