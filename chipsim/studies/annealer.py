"""The chips as a sampler of low-energy states of an Ising problem.

    energy = sum over i < j of couplings[i, j] s[i] s[j]  +  sum over i of biases[i] s[i]

Each spin is an output neuron, and a weight is minus its coupling. The generator repeats steps 3
and 5. Mismatch and rounding make the chips hold a slightly wrong problem, whose best state may be
the wrong one. So the weights are loaded again and again, with each chip's spins dealt to its
neurons afresh and rounded up or down at random: no error lasts.
"""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from chipsim.control.chip_driver import ChipDriver
from chipsim.control.program import presentation
from chipsim.errors import SpecError, unknown
from chipsim.kernels import keyed
from chipsim.kernels.compiler import Array
from chipsim.sim.assembly import Description
from chipsim.sim.machine import Machine
from chipsim.spec import rules
from chipsim.spec.board import load_board
from chipsim.spec.catalogue import CHIP
from chipsim.spec.chips import TILE_NEURONS
from chipsim.spec.layout import layout_for
from chipsim.spec.lesson import Lesson
from chipsim.spec.network import MAX_NEURONS, Network
from chipsim.spec.scaling import Scaling
from chipsim.spec.settings import Settings
from chipsim.spec.task import Task
from chipsim.studies import recipe
from chipsim.studies.weight_fit import fit_weights

DEFAULT_BOARD, DEFAULT_RULE = "cascade", "noise-gain"
_STEPS = (3, 5)
_UNUSED = (
    "rule.",
    "step.release",
    "step.present",
    "step.latch",
    "step.teach",
    "step.adjust",
    "wiring.strobe_skew",
    "chip.gain_range_exponent",
)
_FIRST_BURST = 8  # short, as it is the one that a trace shows
_BLOCK_TICKS_A_BURST = 10_000_000  # under a second, so that progress can be shown


def _checked(settings: Settings, rule: str) -> Settings:
    if settings.board.machine != CHIP:
        raise SpecError(
            f"{settings.board.name} has no learning chips to anneal on; use --board cascade"
        )
    if rule not in rules.of_family("annealed"):
        raise unknown("anneal", rule, rules.of_family("annealed"))
    for name in [*settings.given, *(change.name for change in settings.changes)]:
        if name.startswith(_UNUSED):
            raise SpecError(f"{name} has no effect where the chips only anneal; leave it out")
    for change in settings.changes:
        if change.at_ns is None:
            raise SpecError(
                f"{change.name} is to change @idle, but the run never idles; give a time"
            )
    settings.refuse_unused(rule, "full")
    return settings


def _refuse_too_many(spins: int, settings: Settings) -> None:
    board = settings.board
    grows = board.is_cascade and not board.chips and not settings.whole("cascade.chips")
    room = MAX_NEURONS if grows else layout_for(settings, None).neurons
    if spins >= room:
        raise SpecError(
            f"the problem needs {spins + 1:,} neurons with the bias, but {board.name} has "
            f"{room:,}; use a smaller problem, or a cascade with more chips"
        )


def _network(steps: Array) -> Network:
    """Link all spins of two chips if any are coupled, so that a chip's spins can change places."""
    spins = len(steps) - 1
    starts = np.append(np.arange(0, spins, TILE_NEURONS), spins)  # the bias is a group of its own
    joined = np.logical_or.reduceat(np.logical_or.reduceat(steps != 0, starts), starts, axis=1)
    sizes = np.diff(starts, append=spins + 1)
    links = joined.repeat(sizes, axis=0).repeat(sizes, axis=1)
    np.fill_diagonal(links, False)
    return Network.of_links((0, spins), links, two_way=True)


def _blank_task(spins: int) -> Task:
    """Return one pattern with no inputs. Its targets are never applied."""
    inputs, targets = np.zeros((1, 0), np.float32), np.zeros((1, spins), np.float32)
    scaling = Scaling(inputs=(), targets=())
    return Task("Ising problem", "ising", inputs, np.zeros(0, np.bool_), targets, None, scaling, ())


class Annealer:
    """A powered machine for one problem. `couplings` is symmetric, with a zero diagonal."""

    def __init__(
        self,
        couplings: Array,
        biases: Array | None = None,
        *,
        board: str | os.PathLike[str] = DEFAULT_BOARD,
        rule: str = DEFAULT_RULE,
        seed: int = 0,
        die: int = 0,
        settings: Mapping[str, object] | None = None,
        without: str | Iterable[str] = (),
        faults: str | Iterable[str] = (),
    ) -> None:
        wished = _checked(Settings.of(load_board(board), settings or {}, without), rule)
        self.spins = len(couplings)
        _refuse_too_many(self.spins, wished)
        problem = np.pad(np.asarray(couplings, np.float64), (0, 1))
        if biases is not None:
            problem[-1, :-1] = problem[:-1, -1] = biases
        self.fit = fit_weights(-problem, wished.max_weight)
        network = _network(self.fit.steps)
        other_chips = max(layout_for(wished, network).chips_on_nodes)
        suited = recipe.settings_for(self.fit.steps, wished, other_chips)
        # The recipe has allowed for fan-in, so gains and noise reach the chips just as written.
        as_written = {"chip.gain_range_exponent": 0, "anneal.schedule": None}
        chosen = replace(wished, given={**suited, **as_written, **wished.given})
        self.slowed_nodes = suited["chip.settling_time"] != wished.value("chip.settling_time")
        catalogue = chosen.board.catalogue
        self.schedule = {
            name: catalogue[name].show(chosen.value(name))
            for name in (["anneal.schedule"] if chosen.schedule else suited)
            if rule in (catalogue[name].rules or [rule])
        }
        self.machine = Machine.powered_on(Description.of(chosen, seed, die, network, faults))
        self.machine.attach(Lesson(_blank_task(self.spins), network, rule))
        assert isinstance(self.machine.driver, ChipDriver)
        self.driver = self.machine.driver
        self._program = tuple(step for step in presentation(rule) if step.number in _STEPS)
        blocks = 2 * len(self.driver.layout.chips) - self.driver.layout.tiles
        self._block_ticks = blocks * chosen.anneal_ns // chosen.tick_ns
        self.default_count = recipe.anneal_count(self._block_ticks)

    def bursts(self, count: int) -> Iterator[Array]:
        """Anneal `count` times. Yield the states burst by burst: a row an anneal, True for +1."""
        machine, driver = self.machine, self.driver
        is_exact = not self.fit.rounded and "mismatch" in machine.settings.without
        a_load = count if is_exact else int(recipe.constants()["run.anneals_a_load"])
        longest = min(max(_BLOCK_TICKS_A_BURST // self._block_ticks, 1), driver.burst_length)
        done = 0
        while done < count:
            machine.sync()
            load, played = divmod(done, a_load)
            if not played:
                neurons = self._load(load)
            size = min(longest if done else _FIRST_BURST, a_load - played, count - done)
            levels = machine.run(driver.recall(self._program, np.zeros(size, np.int64)))
            yield (levels > 0)[:, neurons]
            done += size

    def _load(self, number: int) -> Array:
        """Write the weights, and return each spin's neuron. The first load is the plain one."""
        spins, steps = np.arange(self.spins), self.fit.steps
        if number:
            seed = self.machine.description.seed
            places = keyed.draws(keyed.key("places", seed, number), spins)
            spins = np.lexsort((places, spins // TILE_NEURONS))
            order = np.append(spins, self.spins)
            steps = steps[np.ix_(order, order)]
            if self.fit.rounded:
                pairs = np.flatnonzero(np.tril(steps))
                lower = np.zeros(steps.shape)
                dither = keyed.draws(keyed.key("rounding", seed, number), pairs)
                lower.flat[pairs] = np.floor(steps.flat[pairs] + dither)
                steps = lower + lower.T
        loading = self.driver.load_network(np.rint(steps).astype(np.int16))
        self.machine.run(self.driver.ledger.as_one("setup", loading))
        return np.argsort(spins)
