"""A machine's network as a SPICE netlist of behavioural parts."""

import os

from chipsim import units
from chipsim.errors import SpecError
from chipsim.files import check_output, replacing
from chipsim.interop.spice import boards, chip
from chipsim.interop.spice.text import Bench, quoted
from chipsim.sim.machine import Machine
from chipsim.sim.result import Result
from chipsim.sim.rig import Rig
from chipsim.spec.arguments import checking
from chipsim.spec.board import Board
from chipsim.spec.catalogue import BOARDS, SOFTWARE
from chipsim.spec.faults import DEAD_CHIP, STUCK_LINE
from chipsim.spec.numbers import whole_number
from chipsim.spec.task import Task


def refuse_software(board: Board) -> None:
    if board.machine == SOFTWARE:
        raise SpecError(
            f"{board.name} has no circuit to export; use learning-chip, cascade or xor-boards"
        )


def checked_row(row: object, task: Task) -> int:
    return whole_number(row, f"the row of {task.name}", high=len(task.inputs) - 1)


def _refuse_what_would_be_missing(machine: Machine) -> None:
    now = units.show_ns(machine.now_ns)
    for fault in machine.description.faults:
        if fault.kind in (DEAD_CHIP, STUCK_LINE):
            raise SpecError(f"{fault} breaks the bus, which a netlist does not have; leave it out")
        if (fault.at_ns or 0) > machine.now_ns:
            raise SpecError(
                f"{fault} would not be in the netlist, which is of the machine at {now}; "
                "give an earlier time, or @idle"
            )
    for change in machine.settings.changes:
        if (change.at_ns or 0) > machine.now_ns:
            raise SpecError(
                f"the change of {change.name} would not be in the netlist, which is of the "
                f"machine at {now}; give an earlier time, or @idle"
            )


def _header(machine: Machine, row: int) -> list[str]:
    description, lesson = machine.description, machine.driver.lesson
    network, placement = lesson.network, machine.driver.placement.tolist()
    labels = lesson.task.labels or ()
    return [
        f"* chipsim: {network} {network.connect}, {lesson.rule}, after {machine.patterns} patterns",
        f"* Board {quoted(machine.settings.board.name)}, seed {description.seed}, "
        f"die {description.die}",
        f"* Task {quoted(lesson.task.name)}, row {row}",
        "* Inputs: " + " ".join(f"out{placement[n]}" for n in network.inputs),
        "* Outputs: " + " ".join(f"out{placement[n]}" for n in network.outputs),
        f"* Bias: out{placement[network.bias]}",
        *(f"* Class {k}: {quoted(label)}" for k, label in enumerate(labels)),
        *(f"* Fault: {fault}" for fault in description.faults),
    ]


def _rig_of(source: Rig | Result) -> Rig:
    rig = source.rig if isinstance(source, Result) else source
    if not isinstance(rig, Rig):
        raise SpecError("there is no machine to export; give a Rig, or a Result that has its rig")
    return rig


def bench(source: Rig | Result, row: object = 0) -> Bench:
    """Return the netlist, and a copy of the machine that has just answered the row before."""
    rig = _rig_of(source)
    board = rig.machine.settings.board
    refuse_software(board)
    if rig.machine.controller is None:
        raise SpecError("a netlist presents a row of a task; call rig.load(task) first")
    task = rig.machine.driver.lesson.task
    row = checked_row(row, task)
    _refuse_what_would_be_missing(rig.machine)
    machine = rig.machine.paused_copy()
    machine.begin_idling()
    machine.sync()
    build = boards.bench if board.machine == BOARDS else chip.bench
    return build(machine, row, (row - 1) % len(task.inputs), _header(machine, row))


@checking
def export_spice(
    source: Rig | Result, path: str | os.PathLike[str] | None = None, *, row: int = 0
) -> str:
    """Return a netlist that presents a row of the task, and write it to `path` if there is one."""
    built = bench(source, row)
    if path is not None:
        check_output(path, _rig_of(source).input_files)
        with replacing(path) as draft:
            draft.write_text(built.netlist, encoding="ascii")
    return built.netlist
