"""Running a machine's bring-up test, and what it reports."""

import contextlib
from dataclasses import dataclass

from chipsim import units
from chipsim.by_key import ByKey
from chipsim.control.boards_driver import BoardsDriver
from chipsim.control.boards_selftest import BoardsSelfTest
from chipsim.control.chip_driver import ChipDriver
from chipsim.control.chip_selftest import ChipSelfTest
from chipsim.control.selftest import SelfTest
from chipsim.errors import BusError, SpecError
from chipsim.sim import fault_check
from chipsim.sim.machine import Machine


@dataclass
class SelfTestResult(ByKey):
    """The keys of `chipsim selftest --json`, as attributes and as keys."""

    board: str
    seed: int
    die: int
    passed: bool
    faults: list[str]
    hardware_seconds: float
    warnings: list[str]


def _test_for(machine: Machine) -> SelfTest:
    if isinstance(machine.driver, ChipDriver):
        return ChipSelfTest(machine.driver)
    if isinstance(machine.driver, BoardsDriver):
        return BoardsSelfTest(machine.driver)
    raise SpecError(f"{machine.settings.board.name} has no parts to test; use a hardware board")


def run(machine: Machine) -> SelfTestResult:
    with contextlib.suppress(BusError):  # a broken bus is for the test to find
        machine.interrupt()
        machine.sync()
    test, start_ns = _test_for(machine), machine.now_ns
    faults = machine.run(machine.driver.ledger.as_one("setup", test.run()))
    description = machine.description
    return SelfTestResult(
        board=machine.settings.board.name,
        seed=description.seed,
        die=description.die,
        passed=not faults,
        faults=list(map(str, faults)),
        hardware_seconds=units.seconds(machine.now_ns - start_ns),
        warnings=test.warnings + _out_of_reach(machine, start_ns),
    )


def _out_of_reach(machine: Machine, start_ns: int) -> list[str]:
    """Warn of injected faults that no test could be sure to find. The verdict is already made."""
    warnings = []
    for fault in machine.description.faults:
        if warning := fault_check.lateness(fault, machine.now_ns, "test"):
            warnings.append(warning)
        elif not fault_check.is_fitted(fault, machine.driver):
            warnings.append(f"the fault {fault} is on a part that is not fitted")
        elif fault.at_ns and fault.at_ns > start_ns:
            warnings.append(
                f"the fault {fault} began during the test, perhaps after its part's turn"
            )
    return warnings
