"""A training run: the controller's process in slices, then scoring, then idling."""

import logging
import time
from typing import Any

from chipsim import units
from chipsim.errors import BusError
from chipsim.sim import checkpoint, interrupts, report
from chipsim.sim.machine import Machine
from chipsim.sim.run_options import Progress, RunPlan
from chipsim.sim.trace_trigger import TraceTrigger
from chipsim.sim.trace_window import TraceWindow
from chipsim.spec.task import Task

SECONDS_BETWEEN_SAVES = 20
_SLICE_SECONDS = 0.05


class Training:
    """One run of the machine's controller."""

    def __init__(self, machine: Machine, plan: RunPlan, test: Task | None) -> None:
        assert machine.controller
        self._machine, self._controller = machine, machine.controller
        self._plan, self._test = plan, test
        self._window: TraceWindow | TraceTrigger | None = None
        self._warnings: list[str] = []

    def run(self) -> dict[str, Any]:
        """Return the fields of the Result."""
        machine, plan = self._machine, self._plan
        if plan.options.trace is not None:
            self._window = (TraceTrigger if plan.trigger else TraceWindow)(machine, plan)
        try:
            self._set_up()
            self._train()
            fields = self._measure()
            fields.update(stopped_by=self._stopped_by(), retention=self._idle())
        except BaseException as failure:
            if self._window:
                self._window.close(failure)
            raise
        fields["trace"] = self._window.close() if self._window else None
        fields["warnings"] += [*self._warnings, *report.without_effect(machine)]
        fields["warnings"] += self._window.warnings if self._window else []
        return fields

    def _set_up(self) -> None:
        machine, plan = self._machine, self._plan
        was_set_up = self._controller.is_set_up
        self._controller.converged &= plan.are_totals and plan.to_convergence
        machine.set_up(plan.weights)
        if machine.now_ns >= plan.deadline_ns > plan.start_ns and not was_set_up:
            self._warnings.append(
                f"setting up took {units.show_ns(machine.now_ns - plan.start_ns)}, "
                "which leaves no time to train; give a longer duration"
            )

    def _train(self) -> None:
        machine, plan, save = self._machine, self._plan, self._plan.options.save
        slice_patterns, saved_at = 1, time.perf_counter()
        with interrupts.deferred(wanted=save is not None) as is_interrupted:
            while not (self._stopped_by() or is_interrupted()):
                before, began = machine.patterns, time.perf_counter()
                if save is not None and began - saved_at > SECONDS_BETWEEN_SAVES:
                    checkpoint.save(machine, save)
                    saved_at = began = time.perf_counter()
                edge = self._window.next_edge() if self._window else plan.until
                machine.train(
                    min(before + slice_patterns, edge, plan.until),
                    plan.deadline_ns,
                    plan.to_convergence,
                )
                pace = (machine.patterns - before) / (time.perf_counter() - began)
                slice_patterns = max(1, int(pace * _SLICE_SECONDS))
                if self._window:
                    self._window.reach()
                if plan.options.progress:
                    plan.options.progress(Progress(machine.patterns, self._share()))
            if save is not None:
                checkpoint.save(machine, save)
                if is_interrupted():
                    logging.getLogger("chipsim").warning(
                        "stopped at %s patterns, and saved; go on with --resume %s",
                        f"{machine.patterns:,}",
                        save,
                    )

    def _measure(self) -> dict[str, Any]:
        try:
            fields = report.measure(self._machine, self._test)
        except BusError:
            self._machine.read_back()  # a copy met the error; a trace can show the machine meet it
            raise
        if self._window:
            self._window.end_of_training()
        return fields

    def _share(self) -> float:
        machine, plan = self._machine, self._plan
        by_patterns = (machine.patterns - plan.first) / (plan.until - plan.first)
        by_time = (machine.now_ns - plan.start_ns) / (plan.deadline_ns - plan.start_ns)
        return min(max(by_patterns, by_time), 1)

    def _stopped_by(self) -> str:
        """Return why training has ended, or nothing while it has not."""
        if self._controller.converged:
            return "convergence"
        if self._machine.patterns >= self._plan.until:
            return "budget" if self._plan.to_convergence else "patterns"
        return "duration" if self._machine.now_ns >= self._plan.deadline_ns else ""

    def _idle(self) -> list[dict[str, Any]]:
        """Leave the machine alone, and score a copy of it at each idle time."""
        machine, retention = self._machine, []
        if self._plan.idle_ns:
            machine.interrupt()
            machine.begin_idling()
            if self._window:
                self._window.idle_until(machine.now_ns + self._plan.idle_ns[-1])
        start_ns = machine.now_ns
        for idle_ns in self._plan.idle_ns:
            machine.run(machine.driver.wait_ns(start_ns + idle_ns - machine.now_ns))
            machine.sync()
            retention.append(
                {
                    "idle_seconds": units.seconds(idle_ns),
                    **report.scores(machine.paused_copy(), self._test),
                }
            )
        return retention
