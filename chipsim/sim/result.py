"""What a training run reports."""

from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

from chipsim.by_key import ByKey

if TYPE_CHECKING:
    from chipsim.sim.rig import Rig


@dataclass
class Result(ByKey):
    """The keys of `chipsim train --json` as attributes, and the live machine."""

    task: str
    board: str
    rule: str
    layers: list[int]
    connect: str
    seed: int
    die: int
    patterns: int
    stopped_by: str
    converged: bool
    criterion: str
    percent_correct: float
    test_percent_correct: float | None
    hamming_error: float
    mean_square_error: float
    hardware_seconds: float | None
    hardware_seconds_by_step: dict[str, float] | None
    wall_seconds: float
    synapses: int
    weights_at_limit: int
    saturated_inputs: int
    labels: list[str] | None
    faults: list[str]
    warnings: list[str]
    retention: list[dict[str, Any]]
    trace: dict[str, Any] | None
    version: str
    without: list[str]
    links: list[str] | None = field(repr=False)
    settings: dict[str, str | list[str]] = field(repr=False)
    weights: list[list[float]] = field(repr=False)
    placement: list[int] = field(repr=False)
    chips: list[str] | None = field(repr=False)
    curve: list[dict[str, float]] = field(repr=False)
    rig: "Rig" = field(repr=False, compare=False)
    asked: dict[str, Any] | None = field(default=None, repr=False)  # None on a Rig driven by hand

    @property
    def heading(self) -> str:
        return (
            f"{self.task} on {self.board}: {self.rule}, layers {'-'.join(map(str, self.layers))}, "
            f"{self.connect}, seed {self.seed}, die {self.die}"
        )

    @property
    def is_in_volts(self) -> bool:
        """Return whether weights are in volts, and the mean square error in their square."""
        return "write" in (self.hardware_seconds_by_step or ())

    def as_dict(self) -> dict[str, Any]:
        return {key.name: getattr(self, key.name) for key in fields(self) if key.name != "rig"}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.as_dict(), "rig": None}  # a live machine cannot go to another process
