"""The emulator against ngspice: how far apart their voltages are, and their speed on one span.

Usage: python benchmarks/spice_speed.py [RUNS]
"""

import resource
import sys
import time

import numpy as np
from common import Targets, use_one_core

import chipsim
from chipsim.control import program
from chipsim.interop.spice import netlist as spice
from chipsim.interop.spice.check import emulate, errors, simulate
from chipsim.sim.rig import Rig

BOARDS = {"board": "xor-boards", "patterns": 400}
SHORT = {"anneal.duration": "10us"}
CASES = {
    "chip 2-4-1": ("xor", {}),
    "chip 6-12-1": ("parity:6", {"layers": "6-12-1", "patterns": 1000}),
    "three chips 2-4-1": (
        "xor",
        {"board": "cascade", "settings": {"cascade.chips": 3, "cascade.placement": "spread"}},
    ),
    "chip 2-4-1, 10 us": ("xor", {"settings": SHORT}),
    "chip 2-4-1, 10 us, 10 ns tick": ("xor", {"settings": SHORT | {"chip.tick": "10ns"}}),
    "boards 2-2-1": ("xor", BOARDS),
    "boards 2-2-1, 2 V of droop": (
        "xor",
        BOARDS | {"settings": {"refresh.period": "2ms", "capacitor.leakage": "10uA"}},
    ),
}
NOTHING = "* start-up\nV1 a 0 1\nR1 a 0 1\n.tran 1 2\n.end\n"
BURST = 512


def timed_ngspice(netlist):
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    waves = simulate(netlist)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return waves, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def alone_seconds(bench):
    """Time the stimulus on a new copy, as far as a look at a neuron when the span ends."""
    rig = Rig.of(bench.machine.copy())
    signal = next(iter(bench.neurons))
    rig.probe(signal)
    began = time.process_time()
    rig.machine.run(bench.stimulus(rig.machine))
    rig.probe(signal)
    return time.process_time() - began


def burst_seconds(bench):
    """Time the chip's same anneal as one of a burst, which is how training plays it."""
    machine = bench.machine.copy()
    rows = machine.controller.rule.rows(0, BURST)
    began = time.process_time()
    machine.run(machine.driver.recall(program.recall("mean-field"), rows))
    return (time.process_time() - began) / BURST


def main(runs):
    use_one_core()
    targets, start_up_s = Targets(), min(timed_ngspice(NOTHING)[1] for _ in range(5))
    for name, (task, options) in CASES.items():
        found, seconds = [], []
        ways = {"alone": alone_seconds}
        if options.get("board") != "xor-boards":
            ways["in a burst"] = burst_seconds
        for run in range(runs):
            result = chipsim.train(task, seed=run, die=run, **options)
            bench = spice.bench(result, result.rig.order(1)[0])
            waves, ngspice_s = timed_ngspice(bench.netlist)
            found.append(errors(bench, emulate(bench), waves)._asdict())
            if run < 10:
                seconds.append([ngspice_s - start_up_s, *(way(bench) for way in ways.values())])
        for figure in (figure for figure, error in found[0].items() if error is not None):
            shares = np.array([each[figure] for each in found])
            targets.report(
                f"{name}, {figure}: rms {np.median(shares):.3%} median, {shares.max():.3%} worst; "
                f"{np.sum(shares < 0.01)} of {runs} within 1%",
                shares.max() < 0.01,
            )
        ngspice_s, *ours_s = np.median(seconds, axis=0)
        for way, our_s in zip(ways, ours_s, strict=True):
            targets.report(
                f"{name}, {bench.span_ns / 1e3:,.0f} us {way}: ngspice {ngspice_s * 1e3:.0f} ms, "
                f"chipsim {our_s * 1e6:.1f} us: {ngspice_s / our_s:,.0f} times (aim: 1,000)",
                ngspice_s / our_s >= 1000,
            )
    targets.finish()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100)
