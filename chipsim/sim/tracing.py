"""Choosing a machine's signals, and recording them for a while."""

import fnmatch
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chipsim import units
from chipsim.devices.hardware import Hardware
from chipsim.errors import SpecError, unknown
from chipsim.sim.machine import Machine
from chipsim.trace.gtkwave import layout_path, write_layout
from chipsim.trace.recorder import Recorder, TraceSummary
from chipsim.trace.signals import Signal, matching, split_globs


def _hardware(machine: Machine) -> Hardware:
    if machine.hardware is None:
        raise SpecError("software has no signals and no hardware time to trace; use another board")
    return machine.hardware


def _in_scopes(machine: Machine, scopes: Sequence[str]) -> dict[str, Signal]:
    lines = [signal for signal, _ in machine.bus.LINES] if machine.bus else []
    signals = [signal for scope in scopes for signal in _hardware(machine).signals(scope)]
    signals += [line for line in lines if line.name.partition(".")[0] in scopes]
    return {signal.name: signal for signal in signals}


def find_signals(machine: Machine, globs: str | Sequence[str]) -> list[Signal]:
    # Only scopes that can match are listed: a large cascade has millions of signals.
    heads = [glob.partition(".")[0] for glob in split_globs(globs)]
    every_scope = list(_hardware(machine).scopes())
    scopes = [
        s
        for s in every_scope
        if any(fnmatch.fnmatch(s, h.partition("*")[0] + "*" * ("*" in h)) for h in heads)
    ]
    signals = _in_scopes(machine, scopes)
    return [signals[name] for name in matching(signals, globs, every_scope)]


def probe(machine: Machine, name: str) -> float:
    hardware = _hardware(machine)
    idle = machine.bus.levels if machine.bus else {}
    value = idle[name] if name in idle else hardware.probe(name)
    if value is None:
        scopes = [name.partition(".")[0], *list(hardware.scopes())[:3]]
        raise unknown("signal", name, [*_in_scopes(machine, scopes), *idle])
    return value


def _default_signals(machine: Machine) -> list[Signal]:
    if machine.controller is None:
        return find_signals(machine, "*")
    links = machine.controller.lesson.network.links
    names = _hardware(machine).default_signals(machine.driver.placement, links)
    names += [signal.name for signal, _ in machine.bus.LINES] if machine.bus else []
    signals = _in_scopes(machine, list(dict.fromkeys(name.partition(".")[0] for name in names)))
    return [signals[name] for name in names]


class Trace:
    """A waveform file, open from its creation and recording between `start` and `stop`."""

    def __init__(
        self, machine: Machine, path: str | os.PathLike[str], globs: str | Sequence[str] | None
    ) -> None:
        self._machine = machine
        self._hardware = _hardware(machine)
        if machine.bus and machine.bus.recorder:
            raise SpecError(f"cannot trace to {path} while another trace is open; end that first")
        signals = find_signals(machine, globs) if globs else _default_signals(machine)
        self._path, self._signals = Path(path), signals
        self._recorder = Recorder(self._path, signals)
        self.started = False
        self.summary: TraceSummary | None = None

    def _watch(self, recorder: Recorder | None) -> None:
        self._hardware.watch(recorder)
        if self._machine.bus:
            self._machine.bus.watch(recorder)

    def start(self) -> None:
        if not self.started:
            self.started = True
            self._hardware.catch_up()
            self._watch(self._recorder)

    def discard(self) -> None:
        """Give up a trace that has not started, leaving any earlier file."""
        self._recorder.discard()

    def summarised(self, patterns: list[int] | None) -> dict[str, Any]:
        """Stop, and return what the file holds, for a Result."""
        summary = self.stop()._asdict()
        for edge in ("start", "end"):
            summary[f"{edge}_seconds"] = units.seconds(summary.pop(f"{edge}_ns"))
        return {**summary, "patterns": patterns}

    def expect(self, until_pattern: int, until_ns: int) -> None:
        """Say that recording will go on as it does now, until the earlier of these two.

        If the disk is too small for that, the run then fails as soon as the size can be estimated.
        """
        machine, hardware = self._machine, self._hardware
        first, start_ns = machine.patterns, hardware.time_ns
        self._recorder.disk_space.expect(
            lambda: max(
                (machine.patterns - first) / max(1, until_pattern - first),
                (hardware.time_ns - start_ns) / max(1, until_ns - start_ns),
            )
        )

    def stop(self) -> TraceSummary:
        """End the file where the hardware has got to, which after Ctrl-C is before the present."""
        if self.summary is None:
            if not self.started:  # a window that was never reached shows how things ended
                self._watch(self._recorder)
            self._watch(None)
            self.summary = self._recorder.close(self._hardware.time_ns)
            if self._path.is_file():  # a pipe has nothing beside it
                self.summary = self._with_layout(self.summary)
        return self.summary

    def _with_layout(self, summary: TraceSummary) -> TraceSummary:
        window_ns = self._recorder.focus.window_ns(summary.start_ns, summary.end_ns)
        is_new = write_layout(self._path, self._signals, summary.start_ns, window_ns)
        return summary._replace(layout=str(layout_path(self._path)), layout_kept=not is_new)
