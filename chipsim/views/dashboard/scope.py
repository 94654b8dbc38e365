"""Neuron voltages through the last pattern, under the eight steps."""

import itertools

import numpy as np
from bokeh.models import ColumnDataSource

from chipsim import units
from chipsim.sim.live import LiveRun
from chipsim.sim.presentation import ANNEAL, STEPS, output_volts
from chipsim.trace.signals import STEP_NAMES
from chipsim.views.dashboard import style

_OUTPUTS_SHOWN, _HIDDEN_SHOWN = 4, 4
_ANNEAL_WIDTH = 4  # against 1 for the other steps, which to scale would be too thin to see
_WIDTH = STEPS - 1 + _ANNEAL_WIDTH
_STEP_EDGES = np.cumsum([0, *(_ANNEAL_WIDTH if n == ANNEAL else 1 for n in range(1, STEPS + 1))])


class ScopePanel:
    def __init__(self, run: LiveRun) -> None:
        network = run.lesson.network
        hidden = range(network.layers[0], network.outputs.start)[:_HIDDEN_SHOWN]
        self._neurons = [*hidden, *network.outputs[:_OUTPUTS_SHOWN]]
        self._middle_v, self._half_v = middle, half = output_volts(run.machine)
        low, high = middle - 1.1 * half, middle + 1.9 * half
        self.plot = plot = style.panel(
            "Scope: the last pattern" + ", each step on its own time scale" * network.two_way,
            x_range=(0, _WIDTH * 1.09),
            y_range=(low, high),
            y_axis_label="V" if run.machine.hardware else "state",
        )
        plot.xaxis.visible = plot.grid.visible = False
        plot.yaxis.ticker = [middle - half, middle, middle + half]
        self._bands = ColumnDataSource(dict(left=[], right=[], x=[], text=[], colour=[]))
        plot.quad(
            "left",
            "right",
            high,
            low,
            color="colour",
            line_color=style.FAINT,
            source=self._bands,
            level="image",
        )
        plot.text(
            *("x", high, "text"),
            y_offset=3,
            text_align="center",
            text_baseline="top",
            text_font_size="10px",
            line_height=1.0,
            source=self._bands,
        )
        count = len(self._neurons)
        colours = list(style.CHANNEL_COLOURS[:count])
        widths = [2.5 if neuron in network.outputs else 1.2 for neuron in self._neurons]
        self._waves = ColumnDataSource(
            dict(x=[[]] * count, y=[[]] * count, colour=colours, width=widths)
        )
        plot.multi_line("x", "y", color="colour", line_width="width", source=self._waves)
        names = [f"{'output' if n in network.outputs else 'hidden'} {n}" for n in self._neurons]
        plot.text(
            *([_WIDTH] * count, [high] * count, names),
            x_offset=5,
            y_offset=[14 * (row + 1) for row in range(count)],
            text_color=colours,
            text_font_size="11px",
        )

    def show(self, run: LiveRun) -> None:
        if run.presentation is None:
            return
        spans = run.presentation.spans
        has_steps = len(spans) == STEPS
        edges = _STEP_EDGES.tolist() if has_steps else [0, _WIDTH]
        names = list(STEP_NAMES.values())[1:] if has_steps else ["one pattern"]
        texts = ["\n".join(name.rsplit(" ", 1)) if name.count(" ") > 1 else name for name in names]
        if run.machine.hardware:
            lengths = [units.show_ns(span.end_ns - span.start_ns, 3) for span in spans]
            texts = [f"{text}\n{length}" for text, length in zip(texts, lengths, strict=True)]
        bands = dict(
            left=edges[:-1],
            right=edges[1:],
            x=[(left + right) / 2 for left, right in itertools.pairwise(edges)],
            text=texts,
            colour=["#fff3c4" if n + 1 == run.step else "#fafbfc" for n in range(len(spans))],
        )
        if bands != self._bands.data:
            self._bands.data = bands
        shown = [span.states[:, self._neurons] for span in spans[: run.step]]
        shown = [states.repeat(2, axis=0) if len(states) == 1 else states for states in shown]
        x = style.small(np.concatenate(list(map(np.linspace, edges, edges[1:], map(len, shown)))))
        volts = style.small((self._middle_v + self._half_v * np.vstack(shown)).T)
        self._waves.data.update(x=[x] * len(volts), y=list(volts))
