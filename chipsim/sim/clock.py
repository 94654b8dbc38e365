"""SimPy's environment, as a machine needs it: in whole nanoseconds, and run a process at a time."""

from typing import Any, cast

import simpy
from simpy.core import SimTime

from chipsim.bus.bus import Process, Returned
from chipsim.units import NEVER_NS


class Clock(simpy.Environment):
    def timeout(self, delay: SimTime = 0, value: Any = None) -> simpy.Timeout:
        # After one float from a user, such as 1e6, SimPy's time would be a float for good.
        delay_ns = delay if type(delay) is int else round(min(delay, NEVER_NS))
        return simpy.Timeout(self, delay_ns, value)

    def complete(self, process: Process[Returned]) -> Returned:
        """Run a process to its end. If anything is raised meanwhile, the process ends there."""
        end = self.process(process)
        try:
            return cast(Returned, self.run(end))
        except BaseException:
            # SimPy would resume it in the next run, and stop that run with this one's result.
            if not end.processed:
                end.callbacks.clear()
                end.defused = True
                process.close()
            raise
