"""Where the hardware time went."""

from collections.abc import Mapping, Sequence

import numpy as np
import simpy

from chipsim import units
from chipsim.bus.clock import Process, Returned
from chipsim.kernels.compiler import Array
from chipsim.state import Stateful


class Ledger(Stateful):
    """Time that is not charged to one of the machine's own steps was spent on the bus."""

    STATE = ("_spent_ns", "_opened_ns")

    def __init__(self, env: simpy.Environment, steps: Sequence[str]) -> None:
        self._env = env
        self._places = {
            name: place for place, name in enumerate([*steps, "setup", "check", "idle"])
        }
        self._spent_ns = np.zeros(len(self._places), np.int64)
        self._opened_ns = 0

    def reopen(self) -> None:
        self._spent_ns[:] = 0
        self._opened_ns = int(self._env.now)

    def charge(self, step: str, duration_ns: int) -> None:
        self._spent_ns[self._places[step]] += duration_ns

    def charge_steps(self, durations_ns: Array) -> None:
        """Charge a time to each of the machine's steps, in order."""
        self._spent_ns[: durations_ns.size] += durations_ns

    def charge_all(self, durations_ns: Mapping[str, int], times: int = 1) -> None:
        for step, duration_ns in durations_ns.items():
            self.charge(step, duration_ns * times)

    def as_one(self, account: str, process: Process[Returned]) -> Process[Returned]:
        """Run a process, and charge all of its time to one account."""
        before_ns, start_ns = self._spent_ns.copy(), int(self._env.now)
        result = yield from process
        self._spent_ns[:] = before_ns
        self.charge(account, int(self._env.now) - start_ns)
        return result

    @property
    def total_ns(self) -> int:
        return int(self._env.now) - self._opened_ns

    def seconds(self) -> dict[str, float]:
        spent_ns = dict(zip(self._places, self._spent_ns.tolist(), strict=True))
        spent_ns["bus"] = self.total_ns - sum(spent_ns.values())
        return {name: units.seconds(ns) for name, ns in spent_ns.items() if ns or name != "idle"}
