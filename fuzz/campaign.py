"""One property, run in child processes, so that a crash or a hang is a finding like any other."""

import ctypes
import faulthandler
import multiprocessing
import os
import pickle
import resource
import signal
import sys
import tempfile
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from engines import UNBOUNDED, Engine
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.errors import UnsatisfiedAssumption

MEMORY_BYTES = 4 * 2**30
_SHOWN_BYTES = 20_000
_LAST_FRAMES = 6
_WAITING_FACTOR = 10  # a case that uses no CPU is given this many times as long
_HANGS = signal.SIGPROF, signal.SIGALRM


@dataclass
class Tally:
    cases: int = 0
    cpu_seconds: float = 0
    findings: int = 0


class Finding(NamedTuple):
    place: str  # findings with the same place count as one
    case: str
    details: str

    def __str__(self) -> str:
        return f"FINDING {self.place}\ninput: {self.case}\n{self.details}"


def _raised(error: BaseException, case: str) -> Finding:
    last = traceback.extract_tb(error.__traceback__)[-1]
    details = "".join(traceback.format_exception(error, limit=-_LAST_FRAMES))
    place = f"{type(error).__name__} at {last.filename}:{last.lineno}"
    return Finding(place, case, details[-_SHOWN_BYTES:])


class Campaign:
    def __init__(self, item: pytest.Function, hang_seconds: float, tally: Tally) -> None:
        self._test, self._hang_seconds, self._tally = item.obj, hang_seconds, tally
        self._fixtures = {name: item.funcargs[name] for name in item._fixtureinfo.argnames}
        self._cases = multiprocessing.RawValue(ctypes.c_int64)
        self._case = multiprocessing.RawArray(ctypes.c_char, _SHOWN_BYTES + 1)
        self.findings: dict[str, Finding] = {}

    def run(self, engine: Engine, cpu_seconds: float) -> None:
        """Spend this much CPU time, starting another child whenever one dies."""
        while cpu_seconds > 0:
            with tempfile.TemporaryDirectory() as name:
                self._folder, self._cases.value = Path(name), 0
                if not (child := os.fork()):
                    self._be_child(engine, cpu_seconds)
                _, status, usage = os.wait4(child, 0)
                self._collect(os.waitstatus_to_exitcode(status))
            used_seconds = usage.ru_utime + usage.ru_stime
            self._tally.cases += self._cases.value
            self._tally.cpu_seconds += used_seconds
            cpu_seconds -= used_seconds

    def _keep(self, finding: Finding) -> bool:
        """Keep the shortest input for each place. Return whether that is this one."""
        known = self.findings.get(finding.place)
        if known and len(known.case) <= len(finding.case):
            return False
        self._tally.findings += not known
        self.findings[finding.place] = finding
        return True

    def _collect(self, exit_code: int) -> None:
        for path in self._folder.glob("*.finding"):
            self._keep(pickle.loads(path.read_bytes()))
        if exit_code:
            stack = (self._folder / "stack").read_text().splitlines()
            kind = "hang" if -exit_code in _HANGS else f"crash (exit {exit_code})"
            place = next((line.strip() for line in stack if "File" in line), "")
            details = "\n".join(stack[: 2 * _LAST_FRAMES])
            self._keep(Finding(f"{kind} {place}", self._case.value.decode(), details))

    def _be_child(self, engine: Engine, cpu_seconds: float) -> None:
        with (self._folder / "stack").open("w") as stack, Path(os.devnull).open("w") as nowhere:
            try:
                for descriptor in (1, 2):
                    os.dup2(nowhere.fileno(), descriptor)
                sys.stdout = sys.stderr = nowhere
                resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
                faulthandler.enable(stack)
                for hang in _HANGS:  # the signal then kills, which works inside a kernel too
                    faulthandler.register(hang, stack, chain=True)
                engine(self._guarded(cpu_seconds))
            except BaseException:
                traceback.print_exc(file=stack)
                stack.flush()
            os._exit(1)

    def _guarded(self, cpu_seconds: float) -> Any:
        """Return the property, made to record its failures and go on until the time is spent."""
        handle = self._test.hypothesis

        @UNBOUNDED
        @given(st.fixed_dictionaries(handle._given_kwargs))  # it has no public name
        def guarded(drawn: dict[str, Any]) -> None:
            if sum(os.times()[:4]) >= cpu_seconds:  # with the processes that it has waited for
                os._exit(0)  # libFuzzer has no other way out
            case = ascii(drawn)[:_SHOWN_BYTES]
            self._case.value = case.encode()
            self._cases.value += 1
            signal.setitimer(signal.ITIMER_PROF, self._hang_seconds)
            signal.setitimer(signal.ITIMER_REAL, self._hang_seconds * _WAITING_FACTOR)
            try:
                handle.inner_test(**self._fixtures, **drawn)
            except UnsatisfiedAssumption:
                raise
            except (Exception, SystemExit, pytest.fail.Exception) as error:
                if self._keep(finding := _raised(error, case)):
                    path = self._folder / f"{self._cases.value}.finding"
                    path.write_bytes(pickle.dumps(finding))

        return guarded
