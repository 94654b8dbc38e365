"""The learning chip's transfer curves and waveforms: figures 2 to 5 of its paper."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from chipsim.studies import bench
from chipsim.views.figure_file import new_figure

_STEPS = (
    "1 unclamp",
    "2 present",
    "3 anneal",
    "4 student latch",
    "5 read",
    "6 clamp outputs",
    "7 teacher latch",
    "8 adjust",
)
_NEURONS = {
    **{f"chip0.neuron{n}": f"hidden {k}" for k, n in enumerate(bench.XOR_HIDDEN[:3], 1)},
    f"chip0.neuron{bench.XOR_OUTPUT}": "output",
}


def transfer_curves(_: int) -> Figure:
    figure = new_figure(11, 4.4)
    figure.suptitle("Transfer curves, without mismatch (after Alspector et al., figure 2)")
    neuron, synapse = figure.subplots(1, 2)
    for gain, (amperes, volts) in bench.neuron_curves().items():
        neuron.plot(amperes * 1e6, volts, label=f"{gain:g}")
    neuron.set(title="Neuron", xlabel="input current (uA)", ylabel="output (V)")
    neuron.legend(title="gain")
    for weight, (volts, amperes) in bench.synapse_curves().items():
        synapse.plot(volts, amperes * 1e6, label=f"{weight:+}" if weight else "0")
    synapse.set(title="Synapse", xlabel="input (V)", ylabel="output current (uA)")
    synapse.legend(title="weight", loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def _draw_neurons(rows: list[Axes], waves: bench.Waveforms) -> None:
    for axes, (signal, name) in zip(rows, _NEURONS.items(), strict=True):
        colour = "C3" if name == "output" else "C0"
        axes.plot(waves.times_us, waves.signals[signal], colour, drawstyle="steps-post", lw=0.9)
        axes.set(ylabel=f"{name} (V)", ylim=(-0.4, 5.4), yticks=[0, 2.5, 5])


def eight_steps(seed: int) -> Figure:
    waves = bench.xor_patterns("boltzmann", "100us", 2, seed)
    figure = new_figure(11, 8)
    figure.suptitle(
        "The eight steps of Boltzmann learning on XOR (after Alspector et al., figure 3)"
    )
    grid = figure.subplots(
        5, 2, sharex="col", sharey="row", width_ratios=[3, 1.2], height_ratios=[2, 1, 1, 1, 1]
    )
    steps = waves.signals["controller.step"]
    for top, *rows in grid.T:
        top.plot(waves.times_us, steps, "k", drawstyle="steps-post", lw=1)
        top.set(yticks=range(1, 9), yticklabels=_STEPS, ylim=(8.5, 0.5))
        _draw_neurons(rows, waves)
        rows[-1].set_xlabel("time (us)")
    start_us = waves.times_us[steps == 4][0] - 0.3
    end_us = waves.times_us[(steps == 3) & (waves.times_us > start_us + 0.3)][0] + 0.4
    grid[0, 0].set(title="Two patterns", xlim=(-1, waves.times_us[-1] + 1))
    grid[0, 1].set(title="Between the anneals, enlarged", xlim=(start_us, end_us))
    for whole, enlarged in grid:
        whole.axvspan(start_us, end_us, color="gold", alpha=0.5, lw=0)
        enlarged.set(ylabel="", facecolor="#fffbe6")
    return figure


def both_anneals(seed: int) -> Figure:
    figure = new_figure(11, 7.5)
    figure.suptitle("One anneal of a trained XOR network (after Alspector et al., figure 4)")
    kinds = (
        ("boltzmann", "Falling noise (Boltzmann)", "chip0.noise", 1e6, "noise (uA rms)"),
        ("mean-field", "Rising gain (mean-field)", "chip0.gain", 1, "gain"),
    )
    columns = figure.subplots(5, 2, sharex=True).T
    for (top, *rows), (rule, title, control, scale, label) in zip(columns, kinds, strict=True):
        waves = bench.xor_patterns(rule, "100us", 1, seed)
        top.plot(waves.times_us, scale * waves.signals[control], "k")
        top.set(title=title, ylabel=label)
        _draw_neurons(rows, waves)
        rows[-1].set_xlabel("time (us)")
    return figure


def volatility(seed: int) -> Figure:
    figure = new_figure(11, 4.4)
    figure.suptitle(
        "Volatility of a trained 4-4-4 network, mean-field (after Alspector et al., figure 5)"
    )
    chip, software = figure.subplots(1, 2, sharey=True)
    times_us, on_chip = bench.volatility_on_chip(seed)
    chip.plot(times_us, on_chip)
    chip.set(title="On the chip: the gain must first fall", xlabel="time into a pattern (us)")
    chip.set(ylabel="volatility (1 undecided, 0 frozen)", yticks=np.linspace(0, 1, 6))
    software.semilogx(*bench.volatility_in_software(seed), "o-")
    software.set(title="In software", xlabel="gain, 1 / 2T")
    return figure


FIGURES = {
    "transfer-curves": transfer_curves,
    "eight-steps": eight_steps,
    "anneals": both_anneals,
    "volatility": volatility,
}
