"""Every function of the package, on each board."""

import chipsim
from benchmarks.timing import clock, inputs
from chipsim.interop.dimod import ChipSampler


def _calls(board, size):
    task, lesson = inputs.table_file(*size), inputs.lesson(board, size[0])
    result = chipsim.train(task, **lesson, save="run.ckpt")
    experiment, grid = inputs.experiment_file(task, lesson), {"rule.initial_weight": [1, 2]}
    calls = {
        "`train`": lambda: chipsim.train(task, **lesson),
        "`train(plot=)`": lambda: chipsim.train(task, **lesson, plot="run.png"),
        "`train(load=)`": lambda: chipsim.train(task, **lesson, load="run.ckpt"),
        "`train(resume=)`": lambda: chipsim.train(
            task, resume="run.ckpt", patterns=2 * inputs.PATTERNS
        ),
        "`run`": lambda: chipsim.run(experiment),
        "`repeat`": lambda: chipsim.repeat(result),
        "`sweep`, 4 runs": lambda: chipsim.sweep(task, grid, dies=2, **lesson),
    }
    if board != "software":
        traced = {"trace": "run.vcd", "trace_patterns": "0:2"}
        calls |= {
            "`ablate`, one die": lambda: chipsim.ablate(task, dies=1, **lesson),
            "`selftest`": lambda: chipsim.selftest(board=board, layers=size[0]),
            "`train(trace=)`, 2 patterns traced": lambda: chipsim.train(task, **lesson, **traced),
            "`read_trace`": lambda: dict(chipsim.read_trace("run.vcd")),
            "`plot_trace`": lambda: chipsim.plot_trace("run.vcd"),
            "`export_spice`": lambda: chipsim.export_spice(result),
        }
    if board in ("learning-chip", "cascade"):
        weights = inputs.graph(inputs.NODES[size])
        couplings = {
            (i, j): weights[i, j] for i, j in zip(*weights.nonzero(), strict=True) if i < j
        }
        calls |= {
            "`maxcut`, 100 anneals": lambda: chipsim.maxcut(weights, board=board, anneals=100),
            "`ChipSampler`, 100 reads": lambda: ChipSampler(board=board).sample_ising(
                {}, couplings, num_reads=100
            ),
        }
    return calls


def table():
    return clock.side_by_side("Call", inputs.HEADINGS, (_calls(*m) for m in inputs.MACHINES))
