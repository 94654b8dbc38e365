"""A sweep: the score and the yield at every point of a grid of settings."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from chipsim.errors import SpecError
from chipsim.studies import grid, yields
from chipsim.studies.grid import Point
from chipsim.studies.runner import Means, Runner
from chipsim.studies.template import SCORES, Part, Sample, Template
from chipsim.studies.yields import Findings

# Perfect parts tried at first. Where they and every die agree, there is no loss to explain.
FIRST_PERFECT_PARTS = 10

_UNMEASURED = (
    *("score", "score_interval", *SCORES, "patterns", "hardware_seconds", "yield"),
    *("yield_interval", "run_success_rate", "converged_rate", "yield_without_mismatch"),
    "yield_without_mismatch_interval",
)


class Sweep:
    """Making one checks every point. Nothing is trained until `run`."""

    def __init__(
        self, template: Template, vary: Mapping[str, object], sample: Sample, means: Means
    ) -> None:
        self._axes, self._sample = grid.read_axes(vary), sample
        self._template = template.on_one_board(grid.points(self._axes, template.base)[0].variant)
        self._points = grid.points(self._axes, self._template.base)
        sample.check_size(len(self._points))
        self._described, self._refusals = {}, {}
        for _, variant in self._points:
            try:
                self._described[variant] = self._template.check(variant)
            except SpecError as error:
                self._refusals[variant] = error
        if not self._described:  # an unknown setting, a dead knob, or no value that can be
            raise self._refusals[self._points[0].variant]
        self._possible = [point for point in self._points if point.variant in self._described]
        self._mismatch = {"mismatch"} & {*self._template.impairments}
        self.runner = Runner(self._template, (self._axes, sample.dies, sample.seeds), means)

    def _dies(self, point: Point) -> list[Part]:
        return self._sample.crossed(point.variant)

    def _perfect_parts(self, point: Point) -> list[Part]:
        """Return as many parts without mismatch as there are dies, each with seeds of its own.

        On the dies' own seeds they would all be one part, whose yield is all or nothing.
        """
        return self._sample.nested(point.variant.lacking(self._mismatch, self._template.board))

    def _needed_perfect_parts(self, point: Point) -> list[Part]:
        parts = self._perfect_parts(point)
        so_far = self.runner.runs([*self._dies(point), *parts[:FIRST_PERFECT_PARTS]])
        verdicts = {yields.passes(part, self._sample.threshold) for part in so_far}
        return parts if len(verdicts) > 1 else parts[:FIRST_PERFECT_PARTS]

    def run(self) -> Findings:
        runner, possible = self.runner, self._possible
        runner.finish(
            self._dies(p) + self._perfect_parts(p)[:FIRST_PERFECT_PARTS] for p in possible
        )
        runner.finish(map(self._needed_perfect_parts, possible))
        warnings = self._warnings()
        findings = Findings([self._line(point, warnings) for point in self._points], [])
        for point in possible:
            dies = self._dies(point)
            rows = yields.rows(point.settings, dies, runner.runs(dies), self._sample.threshold)
            findings.runs.extend(rows)
        return findings

    def _line(self, point: Point, warnings: list[str]) -> dict[str, Any]:
        line = {"settings": point.settings, **yields.sample_keys(self._sample)}
        if point.variant in self._refusals:
            return {
                **line,
                **dict.fromkeys(_UNMEASURED),
                "parts_without_mismatch": 0,
                "retention": [],
                "failed_runs": 0,
                "warnings": [],
                "error": str(self._refusals[point.variant]),
                **next(iter(self._described.values())),
                "resolved_settings": None,
            }
        threshold = self._sample.threshold
        line |= yields.summary(self.runner.runs(self._dies(point)), threshold)
        perfect = self.runner.runs(self._needed_perfect_parts(point))
        by_luck = yields.yield_of(perfect, threshold)
        line["warnings"] += warnings
        # The first perfect part has the dies' own seeds.
        low, high = line["yield_interval"]
        seeds_pass = yields.passes(perfect[0], threshold)
        if (low > by_luck.high) if seeds_pass else (high < by_luck.low):
            line["warnings"].append(
                f"the dies share seeds that look {'lucky' if seeds_pass else 'unlucky'}, with or "
                "without mismatch; raise --runs, or try another --seed"
            )
        return {
            **line,
            "yield_without_mismatch": by_luck.value,
            "yield_without_mismatch_interval": [by_luck.low, by_luck.high],
            "parts_without_mismatch": len(perfect),
            **self._described[point.variant],
        }

    def _warnings(self) -> list[str]:
        warnings = [
            f"{name} made no difference to any run" for name in self._axes if self._is_idle(name)
        ]
        if len(self._sample.dies) > 1 and not self._mismatch:
            warnings.append("there is no mismatch to tell the dies apart; use --runs to vary luck")
        return warnings

    def _is_idle(self, name: str) -> bool:
        """Say whether points that differ in this setting alone always gave the very same runs."""
        alike = defaultdict(list)
        for point in self._possible:
            others = tuple(value for key, value in point.settings.items() if key != name)
            alike[others].append(self.runner.runs(self._dies(point)))
        compared = [runs == first for first, *rest in alike.values() for runs in rest]
        return bool(compared) and all(compared)
