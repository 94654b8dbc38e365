"""Every call of a Rig, on each board."""

import chipsim
from benchmarks.timing import clock, inputs
from tests.support import one_step_at_a_time

_STEPPED_PATTERNS = 20


def _calls(board, size):
    layers, task = size[0], inputs.clusters(*size)
    rig = chipsim.Rig(board, layers=layers)
    rig.load(task, rule="mean-field")
    weights, rows = rig.read_weights(), rig.order(_STEPPED_PATTERNS)

    def traced():
        with rig.trace("rig.vcd"):
            rig.anneal()

    calls = {
        "`Rig()`": lambda: chipsim.Rig(board, layers=layers),
        "`Rig().load`": lambda: chipsim.Rig(board, layers=layers).load(task, rule="mean-field"),
        "`train`, 20 patterns": lambda: rig.train(task, patterns=_STEPPED_PATTERNS),
        "`run`, 20 patterns by steps": lambda: rig.run(one_step_at_a_time(rows)),
        "`score`": lambda: rig.score(task),
        "`order(1000)`": lambda: rig.order(1000),
        "`save`": lambda: rig.save("rig.ckpt"),
        "`set`": lambda: rig.set({"rule.initial_weight": 1}),
        "`read_weights`": rig.read_weights,
        "`write_weights`": lambda: rig.write_weights(weights),
        "`clamp`": lambda: rig.clamp(dict.fromkeys(range(layers[0]), 1.0)),
        "`anneal`": rig.anneal,
        "`read_states`": rig.read_states,
        "`release`": rig.release,
    }
    if board != "software":
        signal = "neurons.out5" if board == "xor-boards" else "chip0.neuron5"
        calls |= {
            '`wait("1s")` and `probe`': lambda: (rig.wait("1s"), rig.probe(signal)),
            "`signals`": rig.signals,
            "`trace`, one anneal": traced,
            "`selftest`": rig.selftest,
            "`inject`": lambda: rig.inject("stuck-neuron:5=+1"),
        }
    return calls


def table():
    return clock.side_by_side("Call", inputs.HEADINGS, (_calls(*m) for m in inputs.MACHINES))
