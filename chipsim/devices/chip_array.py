r"""The analog array of one or many learning chips.

Synapse    current = weight x unit_current x (1 + mismatch) x input, the input being linear over
           synapse.linear_range round mid-supply and saturating beyond. Either direction can be cut.
Node       low-pass filters the synapses' currents, the noise and the neuron's offset.
Neuron     supply/2 x (1 + tanh(gain x node / reference_current)). A clamp overrides the output.
Controls   gain and noise follow their targets at a limited rate.
Wiring     a node slows with each chip on it; other chips see a neuron late; latches close early.
Hold       freezes the nodes while the data generator is paused in a lesson.

Not modelled: temperature, supply noise, thermal noise, a delay in the neuron apart from its node.
"""

import functools
import math

import numpy as np

from chipsim import units
from chipsim.bus import registers
from chipsim.kernels import chip_learning, keyed, shift_register
from chipsim.kernels.chip_state import BLOCK, CORE, LARGEST_WEIGHT, STATE_ONE, SYNAPSES, TILE
from chipsim.kernels.compiler import Array
from chipsim.kernels.lanes import WIDTH, aligned_zeros
from chipsim.spec.layout import Layout, node_slowdown
from chipsim.spec.settings import Settings
from chipsim.state import Stateful

_LARGEST_DRAW = 5  # sigmas; a bound that is the same for every die fixes the fixed-point scale


@functools.lru_cache(maxsize=16)
def _gain_draws(die: int, target: int, source: int) -> Array:
    lanes = np.arange(WIDTH)
    pairs = keyed.pair_positions(WIDTH * target + lanes[None, :], WIDTH * source + lanes[:, None])
    draws = keyed.draws(keyed.key("synapse gain", die), pairs, gaussian=True)
    return np.clip(draws, -_LARGEST_DRAW, _LARGEST_DRAW)


class ChipArray(Stateful):
    STATE = ("cores", "tiles", "blocks", "synapses", "history")

    def __init__(self, settings: Settings, layout: Layout, seed: int, die: int) -> None:
        self.layout, self.die = layout, die
        ends = sorted({end for a, b in layout.chips for end in ((a, b), (b, a))})
        self.block_of = {end: index for index, end in enumerate(ends)}  # by (target, source)
        self.cores = np.zeros(1, CORE)
        self.core = self.cores[0]
        self.tiles = aligned_zeros(layout.tiles, TILE)
        self.blocks = aligned_zeros(len(ends), BLOCK)
        self.synapses = aligned_zeros(len(ends), SYNAPSES)
        targets, sources = np.array(ends).T
        self.blocks["target"], self.blocks["source"] = targets, sources
        self.blocks["drive_row"] = targets != sources
        self.tiles["first_block"] = np.searchsorted(targets, np.arange(layout.tiles))
        self.tiles["end_block"] = np.searchsorted(targets, np.arange(layout.tiles), side="right")
        self._join(settings)
        self.configure(settings)
        self._power_on(settings, seed)

    def _join(self, settings: Settings) -> None:
        """Set how late each chip sees the others' neurons, and how early its latches close."""
        delay_ticks, skew_ticks = (
            settings.whole(name) / settings.tick_ns if self.layout.is_cascade else 0
            for name in ("wiring.delay", "wiring.strobe_skew")
        )
        targets, sources = self.blocks["target"], self.blocks["source"]
        chips = keyed.pair_positions(np.maximum(targets, sources), np.minimum(targets, sources))
        skews_ticks = skew_ticks * keyed.draws(keyed.key("strobe skew", self.die), chips)
        self.blocks["latch_age"] = skews_ticks + delay_ticks * (targets != sources)
        self.core["delay_ticks"] = delay_ticks
        depth = int(delay_ticks + skew_ticks) + 2 if delay_ticks or skew_ticks else 1
        self.history = aligned_zeros(self.tiles.size * depth * WIDTH, np.float32).reshape(
            -1, depth, WIDTH
        )

    def _power_on(self, settings: Settings, seed: int) -> None:
        self.tiles["shift_register"] = shift_register.starting_windows(
            settings.whole("noise.register_bits"), self.tiles.size * WIDTH, keyed.key("noise", seed)
        ).reshape(-1, WIDTH)
        self.tiles["node"] = self.tiles["offset"]  # at rest, so no result depends on the bus's pace
        self.core["gain"] = self.core["gain_target"] = settings.final_gain
        self.core["gain_ratio"] = self.core["noise_ratio"] = 1

    def configure(self, settings: Settings) -> None:
        core, tick_ns = self.core, settings.whole("chip.tick")
        self.reference_a = settings.real("neuron.reference_current")
        self.supply_v = settings.real("neuron.supply")
        core["drive_per_state"] = STATE_ONE * self.supply_v / settings.real("synapse.linear_range")
        core["averaging_share"] = -math.expm1(-tick_ns / settings.whole("analyzer.averaging_time"))
        core["max_weight"] = settings.max_weight
        core["gain_slew"] = 10 ** min(tick_ns / settings.whole("chip.gain_slew_time"), 30)
        core["noise_slew"] = (
            settings.real("chip.noise_slew") * units.seconds(tick_ns) / self.reference_a
        )
        core["register_bits"] = settings.whole("noise.register_bits")
        core["register_tap"] = shift_register.TAPS[settings.whole("noise.register_bits")]
        core["noise_bits"] = settings.whole("noise.bits")
        core["noise_clock_ticks"] = settings.ticks("noise.clock")
        core["generator_full_scale"] = registers.generator_full_scale(
            settings.whole("generator.bits")
        )
        core["analyzer_full_scale"] = registers.analyzer_full_scale(settings.whole("analyzer.bits"))
        # The exact step of an RC, which stays stable however long the tick is.
        lags = tick_ns / settings.whole("chip.settling_time")
        self.tiles["settling_share"] = [
            -math.expm1(-lags / node_slowdown(settings, n)) for n in self.layout.chips_on_nodes
        ]
        self._apply_die(settings)

    def _apply_die(self, settings: Settings) -> None:
        neurons = np.arange(self.tiles.size * WIDTH).reshape(-1, WIDTH)
        offsets = keyed.draws(keyed.key("neuron offset", self.die), neurons, gaussian=True)
        self.tiles["offset"] = offsets * settings.real("mismatch.neuron_offset") / self.reference_a
        sigma = settings.real("mismatch.synapse_gain")
        counts_per_step = LARGEST_WEIGHT // (settings.max_weight * (1 + _LARGEST_DRAW * sigma))
        step_a = settings.real("chip.unit_current") * settings.weight_step
        is_open = self.tiles["open"][:, None] >> np.arange(WIDTH, dtype=np.uint32) & 1
        per_count = step_a / self.reference_a / (counts_per_step * STATE_ONE)
        self.tiles["current_per_count"] = np.where(is_open, 0, per_count)
        for (target, source), index in self.block_of.items():
            gains = np.maximum(1 + sigma * _gain_draws(self.die, target, source), 0) if sigma else 1
            self.synapses["gain"][index] = counts_per_step * gains
            self.convert(index)

    def stored_weights(self) -> Array:
        weights = np.zeros((self.tiles.size, WIDTH, self.tiles.size, WIDTH), np.int16)
        weights[self.blocks["target"], :, self.blocks["source"]] = self.synapses["weight"].swapaxes(
            1, 2
        )
        return weights.reshape(self.tiles.size * WIDTH, -1)

    def convert(self, block: int) -> None:
        chip_learning.convert_weights(self.blocks, self.synapses, block)
