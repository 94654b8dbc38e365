"""What the simulation needs of any machine's hardware, beside its bus ports."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from chipsim.kernels.compiler import Array
from chipsim.spec.faults import Fault
from chipsim.spec.settings import Settings
from chipsim.state import Stateful
from chipsim.trace.recorder import Recorder
from chipsim.trace.signals import Signal

MOST_DEFAULT_WEIGHTS = 4096  # more than this are traced only if they are asked for


class Hardware(Stateful, ABC):
    time_ns: int  # how far it has caught up

    @abstractmethod
    def catch_up(self) -> None:
        """Run up to the present."""

    @abstractmethod
    def configure(self, settings: Settings) -> None:
        """Take on new physical values from now on."""

    @abstractmethod
    def inject(self, fault: Fault) -> None: ...

    def cut_burst(self) -> None:
        """End a paused burst here, as if it had been programmed to this length."""

    def true_weights(self) -> Array | None:
        """Return the weights as a perfect meter would find them, if the bus cannot tell exactly."""
        return None

    @abstractmethod
    def scopes(self) -> Iterable[str]:
        """Return the first parts of the signals' names."""

    @abstractmethod
    def signals(self, scope: str) -> Sequence[Signal]: ...

    @abstractmethod
    def default_signals(self, placement: Array, links: Array) -> list[str]:
        """Return the names worth tracing for a network."""

    @abstractmethod
    def probe(self, name: str) -> float | None:
        """Return a signal's present value, or None if there is no such signal."""

    @abstractmethod
    def watch(self, recorder: Recorder | None) -> None:
        """Report changes to this recorder from now on. None ends that, with the last values."""
