"""A whole run of `chipsim train`: build or restore the machine that is asked for, and train it."""

from contextlib import suppress
from dataclasses import replace
from typing import Literal

from chipsim.errors import RunError, SpecError
from chipsim.files import check_output
from chipsim.sim import lessons, repeat
from chipsim.sim.inputs import input_files
from chipsim.sim.machine import Machine
from chipsim.sim.request import Prepared, Request
from chipsim.sim.result import Result
from chipsim.sim.rig import Rig
from chipsim.sim.run_options import RunOptions, RunPlan


def _prepared(request: Request, options: RunOptions) -> tuple[Prepared, RunOptions]:
    machine, _, weights, _ = prepared = request.prepare()
    if options.initial_weights is not None and (request.load or request.resume):
        raise SpecError(
            "initial weights are given, and so is a checkpoint that has some; give only one"
        )
    for name in (
        ("rule.budget", "rule.check_period") if options.has_limit and not request.resume else ()
    ):
        usual = machine.settings.board.entries.get(name) or machine.settings.defaults[name]
        if machine.settings.value(name) != usual.value:
            raise SpecError(f"{name} has no effect with --patterns or --duration; leave it out")
    return prepared, options if weights is None else replace(options, initial_weights=weights)


def check(request: Request, options: RunOptions) -> Machine:
    """Set up a fresh machine as `run` does, with the same refusals, but do not train it."""
    (machine, lesson, _, _), options = _prepared(request, options)
    plan = RunPlan(options, lesson.network, machine.settings, machine.description.faults, 0, 0)
    machine = lessons.begin(machine, lesson)
    with suppress(RunError):  # that is a run's outcome, not bad input
        machine.set_up(plan.weights)
    return machine


def run(request: Request, options: RunOptions) -> Result:
    asked = options
    (machine, lesson, _, notes), options = _prepared(request, asked)
    stop: Literal["limit", "convergence"] = "limit" if options.has_limit else "convergence"
    is_sole = machine.sole_run == stop if request.resume else asked.initial_weights is None
    machine.sole_run = stop if is_sole else None
    rig = Rig.of(machine)
    rig.input_files = input_files(request.task, request.load, board=request.board)
    if options.trace is not None:  # only `save` may replace the checkpoint that is resumed
        check_output(options.trace, input_files(request.resume))
    result = rig.teach(lesson, options, are_totals=bool(request.resume))
    result.warnings += notes
    machine.sole_run = None  # from here on it is driven by hand
    # A sole run is the same whether or not it was resumed, so it needs no checkpoint.
    result.asked = repeat.note(replace(request, resume=None) if is_sole else request, asked, lesson)
    return result
