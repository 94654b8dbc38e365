"""Max-Cut: the Ising problem whose couplings are a graph's weights."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import numpy.typing as npt

from chipsim import units
from chipsim.by_key import ByKey
from chipsim.errors import SpecError
from chipsim.files import check_output
from chipsim.kernels.compiler import Array
from chipsim.kernels.cuts import add_cuts
from chipsim.sim import report
from chipsim.sim.inputs import input_files
from chipsim.sim.run_options import Progress
from chipsim.sim.tracing import Trace
from chipsim.spec.arguments import checking
from chipsim.spec.chips import chip_name
from chipsim.spec.graph import graph_of
from chipsim.spec.graph_file import read_graph
from chipsim.spec.numbers import whole_number
from chipsim.studies.annealer import DEFAULT_BOARD, DEFAULT_RULE, Annealer

MAX_ANNEALS = 10_000_000


@dataclass
class Cut(ByKey):
    """The keys of `chipsim maxcut --json` as attributes."""

    graph: str
    nodes: int
    edges: int
    board: str
    rule: str
    seed: int
    die: int
    cut: float
    anneals: int
    schedule: dict[str, str]
    weight_scale: float
    rounded_edges: int
    lost_edges: int
    hardware_seconds: float
    hardware_seconds_by_step: dict[str, float]
    wall_seconds: float
    faults: list[str]
    warnings: list[str]
    trace: str | None
    chips: list[str] = field(repr=False)
    sides: list[int] = field(repr=False)
    cuts: list[float] = field(repr=False)


@checking
def maxcut(
    graph: str | os.PathLike[str] | npt.ArrayLike,
    *,
    anneals: int | str | None = None,
    board: str | os.PathLike[str] = DEFAULT_BOARD,
    rule: str = DEFAULT_RULE,
    seed: int = 0,
    die: int = 0,
    settings: Mapping[str, object] | None = None,
    without: str | Iterable[str] = (),
    faults: str | Iterable[str] = (),
    trace: str | os.PathLike[str] | None = None,
    signals: str | Sequence[str] | None = None,
    progress: Callable[[Progress], None] | None = None,
) -> Cut:
    """Anneal a graph file, or a symmetric matrix of weights, and return the best cut found."""
    began = time.perf_counter()
    wished = None if anneals is None else whole_number(anneals, "anneals", 1, MAX_ANNEALS)
    is_file = isinstance(graph, str | os.PathLike)
    loaded = read_graph(str(graph)) if is_file else graph_of("the graph", graph)  # type: ignore[arg-type]
    if trace is not None:
        check_output(os.fspath(trace), input_files(graph, board=board))
    elif signals:
        raise SpecError("signals are given, but no trace; add --trace FILE.vcd")
    annealer = Annealer(
        loaded.weights,
        board=board,
        rule=rule,
        seed=seed,
        die=die,
        settings=settings,
        without=without,
        faults=faults,
    )
    count, machine = wished or annealer.default_count, annealer.machine
    bursts = annealer.bursts(count)
    if trace is not None:
        bursts = _first_traced(bursts, Trace(machine, trace, signals))
    ends = np.argwhere(np.triu(loaded.weights))
    weights = loaded.weights[*ends.T]
    cuts, sides = _scored(bursts, count, ends, weights, progress)
    is_whole = not (weights % 1).any() and np.abs(weights).sum() < 2**53
    listed = cuts.astype(np.int64 if is_whole else np.float64).tolist()
    ledger = annealer.driver.ledger
    return Cut(
        graph=loaded.name,
        nodes=annealer.spins,
        edges=weights.size,
        board=machine.settings.board.name,
        rule=rule,
        seed=machine.description.seed,
        die=machine.description.die,
        cut=max(listed),
        anneals=count,
        schedule=annealer.schedule,
        weight_scale=annealer.fit.scale,
        rounded_edges=annealer.fit.rounded,
        lost_edges=annealer.fit.lost,
        hardware_seconds=units.seconds(ledger.total_ns),
        hardware_seconds_by_step={step: s for step, s in ledger.seconds().items() if s},
        faults=list(map(str, machine.description.faults)),
        warnings=[*loaded.notes, *_warnings(annealer, rule, weights, cuts.max())],
        trace=None if trace is None else os.fspath(trace),
        chips=[chip_name(*chip) for chip in annealer.driver.layout.chips],
        sides=sides.astype(np.int64).tolist(),
        cuts=listed,
        wall_seconds=time.perf_counter() - began,
    )


def _first_traced(bursts: Iterator[Array], trace: Trace) -> Iterator[Array]:
    try:
        trace.start()
        first = next(bursts)
    finally:
        trace.stop()
    yield first
    yield from bursts


def _scored(
    bursts: Iterable[Array],
    count: int,
    ends: Array,
    weights: Array,
    progress: Callable[[Progress], None] | None,
) -> tuple[Array, Array]:
    """Return every anneal's cut, and the sides of the first of the best."""
    cuts, done, best = np.zeros(count), 0, -np.inf
    for states in bursts:
        fresh = cuts[done : done + len(states)]
        add_cuts(np.ascontiguousarray(ends), weights, np.ascontiguousarray(states.T), fresh)
        if fresh.max() > best:
            best, sides = fresh.max(), states[fresh.argmax()]
        done += len(states)
        if progress:
            progress(Progress(done, done / count))
    return cuts, sides


def _warnings(annealer: Annealer, rule: str, weights: Array, best: float) -> list[str]:
    fit, machine, warnings = annealer.fit, annealer.machine, []
    if not fit.fitted_already:
        limit = machine.settings.max_weight
        rounding = (
            f"and {fit.rounded:,} of {weights.size:,} were rounded, {fit.lost:,} of them to 0"
            if fit.rounded
            else "with no rounding"
        )
        warnings.append(
            f"weights were scaled by {fit.scale:.4g} to fit whole numbers "
            f"from -{limit} to {limit}, {rounding}; cuts are scored on the original graph"
        )
    if annealer.slowed_nodes:
        settling_time = units.show_ns(machine.settings.whole("chip.settling_time"))
        warnings.append(
            "the graph is so dense that the delay between chips could make it oscillate, so "
            f"chip.settling_time was raised to {settling_time}, "
            "as capacitors on the summing nodes would raise it"
        )
    if rule == "mean-field":
        warnings.append("mean-field anneals have no noise, and explore little; try noise-gain")
    elif best < weights.sum() / 2:
        warnings.append(
            "the best cut is below that of a random split; if no fault or setting explains it, the "
            "nodes oscillate: try a longer chip.settling_time"
        )
    return warnings + report.without_effect(machine)
