"""The bounds of a stored state's indices and counts. The kernels check none of them."""

from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

from chipsim import units
from chipsim.bus.registers import PLAYLIST, PROGRAM_WORDS
from chipsim.control.anneals import Anneals
from chipsim.control.tally import MOST_CURVE_POINTS
from chipsim.kernels.boards_state import QUEUED_WRITES
from chipsim.kernels.compiler import Array
from chipsim.sim.machine import Machine

Columns: TypeAlias = Mapping[str, Array]
Bounds: TypeAlias = Iterator[tuple[str, Any, Any]]  # a name, and its least and greatest values

_CHIP, _BOARDS, _RULE = "hardware.array.", "hardware.circuit.", "controller.rule."
_AS_BUILT = {  # these follow from the header
    _CHIP + "cores": "max_weight register_bits register_tap noise_bits noise_clock_ticks",
    _CHIP + "tiles": "first_block end_block",
    _CHIP + "blocks": "source target drive_row",
    _BOARDS + "cores": "links neurons refreshed depth period_ns slot_gap_ns step_ns "
    "dac_settling_ns acquisition_ns conversion_ns",
    _BOARDS + "holds": "source target",
    _BOARDS + "neurons": "first_link end_link",
    "driver.cores": "inputs outputs first_output max_weight",
}
_LAST_ROW = 2 ** (8 * PLAYLIST.word.size) - 1


def _of_chips(stored: Columns) -> Bounds:
    core, generator = _CHIP + "cores.", "hardware.generator."
    neurons, burst = stored[generator + "channels"].size, stored[generator + "playlist"].size
    depth, is_playing = stored[_CHIP + "history"].shape[1], stored[core + "remaining"] > 0
    yield core + "newest", 0, depth - 1
    yield core + "delay_ticks", 0, depth - 1
    yield _CHIP + "blocks.latch_age", 0, depth - 1
    yield core + "inputs", 0, neurons - 1
    yield core + "outputs", 0, neurons - stored[core + "inputs"]
    yield core + "end", 0, PROGRAM_WORDS
    yield core + "first", 0, PROGRAM_WORDS
    last = stored[core + "end"] - 1 if is_playing else PROGRAM_WORDS
    yield core + "counter", stored[core + "first"], last
    yield core + "position", 0, burst
    yield core + "remaining", 0, burst - stored[core + "position"]
    yield core + "row", 0, _LAST_ROW
    yield core + "echo", 0, 0xFFFF
    for name in ("elapsed_ticks", "presented", "adjustments"):
        yield core + name, 0, 2**63 - 1
    yield generator + "playlist", 0, _LAST_ROW
    yield generator + "channels", 0, neurons - 1
    yield generator + "program.ticks", 0, units.NEVER_NS
    yield "bus.stuck", -1, 1
    yield "driver.programs.bytes", 0, stored["driver.programs.sent"].size


def _of_boards(stored: Columns, latest_ns: int) -> Bounds:
    core, last_hold = _BOARDS + "cores.", stored[_BOARDS + "holds.source"].size - 1
    yield core + "connected", -1, last_hold
    yield core + "first_stirred", 0, stored[_BOARDS + "neurons.out_v"].size
    yield core + "changes", 0, units.NEVER_NS
    yield core + "remembered_periods", 1, units.NEVER_NS
    yield core + "writes_done", 0, units.NEVER_NS
    done = stored[core + "writes_done"]
    yield core + "writes_queued", done, done + QUEUED_WRITES
    yield _BOARDS + "queue.hold", 0, last_hold
    yield core + "time_ns", 0, latest_ns
    for name in ("origin_ns", "slot_ns", "connected_ns", "slot"):
        yield core + name, 0, units.NEVER_NS
    yield _BOARDS + "queue.start_ns", 0, latest_ns


def _of_controller(stored: Columns, machine: Machine) -> Bounds:
    task, patterns = machine.driver.lesson.task, stored[_RULE + "patterns"]
    yield _RULE + "patterns", 0, units.NEVER_NS
    yield _RULE + "answers.width", 1, units.NEVER_NS // MOST_CURVE_POINTS
    yield _RULE + "answers.seen", 0, stored[_RULE + "answers.width"] * MOST_CURVE_POINTS
    yield "driver.row", 0, len(task.inputs) - 1
    if isinstance(machine.driver, Anneals) and not machine.driver.lesson.own_rule:
        yield _RULE + "answers.seen", 0, patterns * task.steps
        last = stored[_RULE + "answers.seen"] + machine.driver.burst_length
        yield _RULE + "burst_end", patterns, last


def _bounds(stored: Columns, built: Columns, machine: Machine) -> Bounds:
    for record, fields in _AS_BUILT.items():
        for name in built.keys() & {f"{record}.{field}" for field in fields.split()}:
            yield name, built[name], built[name]
    yield "bus.free_ns", 0, units.NEVER_NS
    latest_ns = max(machine.now_ns, int(stored.get("bus.free_ns", 0)))  # Ctrl-C can cut a transfer
    yield "hardware.time_ns", 0, latest_ns
    if _CHIP + "history" in stored:
        yield from _of_chips(stored)
    if _BOARDS + "queue.hold" in stored:
        yield from _of_boards(stored, latest_ns)
    yield from _of_controller(stored, machine)


def first_outside(stored: Columns, built: Columns, machine: Machine) -> str | None:
    """Name a stored column that this newly built machine could never have come to hold."""
    for name, low, high in _bounds(stored, built, machine):
        if name in stored and not ((low <= stored[name]) & (stored[name] <= high)).all():
            return name
    return None
