"""A training run that someone watches and meddles with, and that a command can still repeat."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from chipsim import units
from chipsim.control import tally
from chipsim.errors import ChipsimError, RunError, SpecError
from chipsim.kernels.compiler import Array
from chipsim.sim.presentation import READ, STEPS, Presentation, present_watched
from chipsim.sim.request import Request
from chipsim.sim.tracing import Trace
from chipsim.spec.faults import parse_faults
from chipsim.spec.setting import Setting

MOST_NEURONS = 1024
_MOST_TRACED_PATTERNS, _TRACED_NEURON_PATTERNS = 8, 256
_MOST_CURVE_POINTS, _FEWEST_PATTERNS_A_POINT = 100, 32


class LiveRun:
    """The machine only ever stops between patterns, where a pause cannot change its result.

    To go through the eight steps, a whole pattern is recorded, and then shown a step at a time.
    """

    def __init__(self, request: Request) -> None:
        self.machine, self.lesson, _, _ = request.prepare()
        if self.lesson.network.size > MOST_NEURONS:
            raise SpecError(
                f"{self.lesson.network} has {self.lesson.network.size:,} neurons, but the display "
                f"shows at most {MOST_NEURONS:,}; use smaller layers, or chipsim train"
            )
        self.machine.attach(self.lesson)
        self.machine.set_up()
        self.presentation: Presentation | None = None  # the last pattern
        self.step: int | None = None  # how far it is shown, while it is being stepped through
        self.failure: str | None = None
        self._earlier_weights = self._present_weights()
        self._curve = np.empty((3, 0))

    @property
    def patterns(self) -> int:
        return self.machine.patterns

    @property
    def is_mid_pattern(self) -> bool:
        return self.step is not None and self.step < STEPS

    @contextmanager
    def _running(self) -> Iterator[None]:
        if self.failure:
            raise RunError(f"this run has failed, and must be restarted: {self.failure}")
        try:
            yield
        except ChipsimError as error:
            self.failure = str(error)
            raise

    def train(self, until: int) -> None:
        """Train at full speed, until there are this many patterns in all."""
        with self._running():
            self.machine.train(until, units.NEVER_NS, to_convergence=False)

    def step_pattern(self) -> None:
        """Train on one more pattern, and record it."""
        with self._running():
            self.presentation, self.step = present_watched(self.machine), None

    def step_once(self) -> None:
        """Go on by one of the eight steps."""
        if not self.lesson.network.two_way:
            raise SpecError(f"{self.lesson.rule} does not have the eight steps; step by a pattern")
        if not self.is_mid_pattern:
            self._earlier_weights = self._present_weights()
            self.step_pattern()
        if self.presentation and len(self.presentation.spans) == STEPS:
            self.step = (self.step or 0) + 1

    def changeable(self) -> dict[Setting, str]:
        """Return the settings that this run uses, with their present values."""
        settings, catalogue = self.machine.settings, self.machine.settings.board.catalogue
        used = settings.as_options(self.lesson.rule, self.lesson.network.behaves_as)
        return {catalogue[name]: catalogue[name].show(settings.value(name)) for name in used}

    def change(self, name: str, value: str) -> None:
        """Change a setting from now on. A refusal leaves the run as it was."""
        machine = self.machine
        if machine.hardware is None:
            raise SpecError("software has no hardware time to change a setting at; start a new run")
        _refuse_time(value)
        settings = machine.settings.changed({name: value}, machine.now_ns)
        settings.at_power_on.refuse_unused(self.lesson.rule, self.lesson.network.behaves_as)
        with suppress(RunError):  # that is for the run itself to meet
            trial = machine.copy()
            trial.change(settings)
            present_watched(trial)
        with self._running():
            machine.change(settings)

    def inject(self, written: str) -> None:
        """Break a part from now on."""
        _refuse_time(written)
        (fault,) = parse_faults(written, self.machine.settings)
        # A tick later, or a repeated run would garble the bus transfer that has just ended.
        at_ns = self.machine.now_ns + self.machine.settings.tick_ns
        self.machine.add_faults([fault._replace(at_ns=at_ns)])

    @property
    def hardware_ns(self) -> int:
        if self.step and self.presentation:
            return self.presentation.spans[self.step - 1].end_ns
        return self.machine.now_ns

    def states(self) -> Array:
        """Return the neurons after the step that is shown, or else as they last answered."""
        if self.presentation is None:
            return np.zeros(self.lesson.network.size)
        return np.asarray(self.presentation.spans[: self.step or READ][-1].states[-1])

    def weights(self) -> Array:
        return self._earlier_weights if self.is_mid_pattern else self._present_weights()

    def _present_weights(self) -> Array:
        hardware = self.machine.hardware
        if hardware is None:
            return self.machine.run(self.machine.driver.network_weights())
        weights = hardware.true_weights()
        return self.machine.learned_weights() if weights is None else weights

    def curve(self) -> Array:
        """Return rows of patterns, percent correct and error: Hamming's, if the rule anneals."""
        if self.failure is None:
            with self._running():
                self._curve = self._thinned(self._answered())
        return self._curve

    def _answered(self) -> list[dict[str, float]]:
        machine = self.machine
        if self.lesson.network.two_way:  # the answers of an open burst are still in the analyzer
            machine = machine.paused_copy()
        assert machine.controller
        return machine.controller.rule.answers.curve()

    def _thinned(self, points: list[dict[str, float]]) -> Array:
        if not points:
            return np.empty((3, 0))
        error = "hamming_error" if self.lesson.network.two_way else "mean_square_error"
        least = _FEWEST_PATTERNS_A_POINT / points[0]["patterns"]
        wanted = max(least, len(points) / _MOST_CURVE_POINTS, 1)
        group = 1 << int(np.ceil(np.log2(wanted)))  # so that old points seldom move
        return tally.merged(points, error, np.arange(0, max(len(points) - group // 2, 1), group))

    def write_trace(self, path: Path) -> int:
        """Trace a copy through the patterns that come next, and return how many they were."""
        count = min(
            max(_TRACED_NEURON_PATTERNS // self.lesson.network.size, 1), _MOST_TRACED_PATTERNS
        )
        twin = self.machine.copy().resumed()
        trace = Trace(twin, path, None)
        try:
            trace.start()
            with suppress(RunError):  # the trace shows it
                twin.train(twin.patterns + count, units.NEVER_NS, to_convergence=False)
        finally:
            trace.stop()
        return twin.patterns - self.patterns

    def command(self) -> str:
        """Return the command that ends with this run's present weights."""
        description, network = self.machine.description, self.lesson.network
        settings, catalogue = description.settings, description.settings.board.catalogue
        words = ["chipsim", "train", self.lesson.task.name, "--board", settings.board.name]
        words += ["--rule", self.lesson.rule, "--layers", str(network)]
        words += ["--connect", network.connect, "--seed", str(description.seed)]
        # A failed run met its error in the pattern after its last.
        words += ["--patterns", str(self.patterns + bool(self.failure))]
        for name, value in settings.given.items():
            words += ["--set", f"{name}={catalogue[name].show(value)}"]
        for at_ns, name, value in settings.past_changes:
            when = units.show_ns(at_ns or 0, 19)
            words += ["--set", f"{name}={catalogue[name].show(value)}@{when}".replace(" ", "")]
        for fault in description.faults:
            words += ["--fault", str(fault).replace(" ", "")]
        return shlex.join(words)


def _refuse_time(written: str) -> None:
    if "@" in written:
        raise SpecError(f"{written!r} has a time, but takes effect now; leave out the @")
