"""Runs a netlist in ngspice, and measures how far the emulator's trace is from it."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from chipsim import units
from chipsim.errors import RunError
from chipsim.interop.spice.text import EDGE_NS, Bench
from chipsim.kernels.compiler import Array
from chipsim.sim.rig import Rig
from chipsim.spec.catalogue import BOARDS
from chipsim.trace.reader import read_trace

Waves = dict[str, tuple[Array, Array]]  # seconds and volts, by the netlist's node
_JUMP_NS = 3 * EDGE_NS  # a glitch is sudden in the emulator, and takes this long in the netlist


class Errors(NamedTuple):
    """The rms difference at the worst node, as a share of full scale."""

    settling: float  # neurons, while the row is presented
    refresh: float | None = None  # neurons and weights, in the refresh slots after that
    droop: float | None = None  # weights, over the whole span


def simulate(netlist: str) -> Waves:
    """Return ngspice's waveforms."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "bench.cir").write_text(netlist, encoding="ascii")
        command = ["ngspice", "-n", "-b", "-r", "bench.raw", "bench.cir"]
        run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        if run.returncode or "aborted" in run.stderr:
            raise RunError(f"ngspice failed: {' '.join(run.stderr.split())[-400:]}")
        head, _, data = Path(folder, "bench.raw").read_bytes().partition(b"Binary:\n")
    names = re.findall(r"^\t\d+\t(\S+)", head.decode(), re.M)
    times_s, *columns = np.frombuffer(data).reshape(-1, len(names)).T
    return {
        name[2:-1]: (times_s, column)
        for name, column in zip(names[1:], columns, strict=True)
        if name.startswith("v(")
    }


def emulate(bench: Bench) -> Waves:
    """Return the emulator's trace of the bench's stimulus, on the netlist's clock."""
    rig, nodes = Rig.of(bench.machine.copy()), bench.neurons | bench.capacitors
    start_s = rig.now
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "bench.vcd")
        with rig.trace(path, signals=["controller.step", *nodes]):
            rig.machine.run(bench.stimulus(rig.machine))
        trace = read_trace(path)
        if rig.machine.settings.board.machine != BOARDS:  # the nodes are held until step 1
            times_s, steps = trace["controller.step"]
            start_s = times_s[steps > 0][0]
        return {node: (trace[name][0] - start_s, trace[name][1]) for name, node in nodes.items()}


def errors(bench: Bench, emulated: Waves, simulated: Waves) -> Errors:
    """Compare over the stretches in which things move; a long rest would flatter the figures."""
    settings, neurons = bench.machine.settings, list(bench.neurons.values())
    is_boards = settings.board.machine == BOARDS
    scale_v = 2 * settings.real("signal.range") if is_boards else settings.real("neuron.supply")
    lag_ns = _JUMP_NS if is_boards else 0

    def worst(nodes: list[str], times_ns: Array) -> float:
        rms_v = 0.0
        for node in nodes:
            changes_s, values = emulated[node]
            ours = values[np.searchsorted(_whole_ns(changes_s), times_ns, side="right") - 1]
            theirs = np.interp((times_ns + lag_ns) / units.NS_PER_SECOND, *simulated[node])
            rms_v = max(rms_v, np.sqrt(np.mean((ours - theirs) ** 2)))
        return float(rms_v / scale_v)

    if not is_boards:
        return Errors(
            worst(neurons, np.arange(0, bench.span_ns, settings.tick_ns) + settings.tick_ns)
        )
    # A trace is exact only at the solver's steps, which crowd where there is movement.
    steps_ns = np.unique(np.concatenate([_whole_ns(times_s) for times_s, _ in emulated.values()]))
    slots_ns = np.array([at for at in bench.acquisitions_ns if at > bench.presented_ns], np.int64)
    begun = np.searchsorted(slots_ns, steps_ns, side="right")
    ended = np.searchsorted(slots_ns + settings.whole("capacitor.acquisition_time"), steps_ns)
    weights = list(bench.capacitors.values())
    return Errors(
        worst(neurons, steps_ns[steps_ns <= bench.presented_ns]),
        worst(neurons + weights, steps_ns[begun > ended]) if slots_ns.size else None,
        worst(weights, steps_ns),
    )


def _whole_ns(times_s: Array) -> Array:
    return np.asarray(np.rint(times_s * units.NS_PER_SECOND))
