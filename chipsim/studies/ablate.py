"""An ablation: what each impairment costs, when it alone is off and when it alone is on."""

from typing import Any

import numpy as np

from chipsim.errors import SpecError
from chipsim.studies import yields
from chipsim.studies.runner import Means, Runner
from chipsim.studies.template import Run, Sample, Template, Variant
from chipsim.studies.yields import Findings


class Ablation:
    """Making one checks every case. Nothing is trained until `run`."""

    def __init__(self, template: Template, sample: Sample, means: Means) -> None:
        self._template, self._sample = template.on_one_board(template.base), sample
        self._described = self._template.check(self._template.base)
        self._impairments = self._template.impairments
        if not self._impairments:
            raise SpecError(
                f"{self._template.board.name} has no impairment that is switched on; "
                "leave out --without, or use a board such as xor-boards"
            )
        cases = (self._cases(name).values() for name in self._impairments)
        self._variants = list(dict.fromkeys(variant for case in cases for variant in case))
        sample.check_size(len(self._variants))
        for variant in self._variants:
            self._template.check(variant)
        self.runner = Runner(self._template, ("ablate", sample.dies, sample.seeds), means)

    def _cases(self, name: str) -> dict[str, Variant]:
        every = {*self._impairments}
        off = {"all_on": set(), "off_alone": {name}, "on_alone": every - {name}, "all_off": every}
        return {case: self._template.base.lacking(off[case], self._template.board) for case in off}

    def _runs(self, variant: Variant) -> list[list[Run]]:
        # Not crossed: without mismatch the dies would repeat one another, and feign certainty.
        return self.runner.runs(self._sample.nested(variant))

    def run(self) -> Findings:
        self.runner.finish(map(self._sample.nested, self._variants))
        lines = sorted(
            map(self._line, self._impairments),
            key=lambda line: (-line["cost"], -(line["extra_patterns"] or 0)),
        )
        findings = Findings([{"rank": rank, **line} for rank, line in enumerate(lines, 1)], [])
        for variant in self._variants:
            on = [name for name in self._impairments if name not in variant.without]
            labels, parts = {"impairments": ",".join(on) or "none"}, self._sample.nested(variant)
            rows = yields.rows(labels, parts, self._runs(variant), self._sample.threshold)
            findings.runs.extend(rows)
        return findings

    def _line(self, name: str) -> dict[str, Any]:
        runs = {case: self._runs(variant) for case, variant in self._cases(name).items()}
        cases = {
            case: yields.summary(parts, self._sample.threshold) for case, parts in runs.items()
        }
        scores = {case: np.array(yields.scores_of(parts)) for case, parts in runs.items()}
        among_others = scores["off_alone"] - scores["all_on"]
        alone = scores["all_off"] - scores["on_alone"]
        line: dict[str, Any] = {"impairment": name}
        for key, losses in {
            "cost": (among_others + alone) / 2,
            "cost_among_others": among_others,
            "cost_alone": alone,
        }.items():
            line[key] = float(losses.mean())
            line[f"{key}_interval"] = yields.mean_interval(losses, -100.0)
        patterns = [summary["patterns"] for summary in cases.values()]
        all_on, off_alone, on_alone, all_off = patterns
        line["extra_patterns"] = (
            None if None in patterns else (all_on - off_alone + on_alone - all_off) / 2
        )
        return {**line, **cases, **yields.sample_keys(self._sample), **self._described}
