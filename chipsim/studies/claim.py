"""A claim: what a paper says, the experiments that try it, and how their runs are judged."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from chipsim.studies.checks import Check
from chipsim.studies.experiment import Experiment, Runs


class Verdict(NamedTuple):
    checks: Sequence[Check]  # all must hold
    finding: str = ""  # what the numbers say, where they need saying


@dataclass(frozen=True, kw_only=True)
class Claim:
    name: str
    published: str
    experiments: Sequence[Experiment]
    judge: Callable[..., Verdict]  # takes the Runs of each experiment
    our_test: bool = False  # the paper gives no number, so the bound is ours
    fitted: bool = False
    by_construction: bool = False
    open_question: bool = False  # it holds if it is answered, whatever the answer

    def listing(self) -> dict[str, Any]:
        return {
            "claim": self.name,
            "published": self.published,
            "fitted": self.fitted,
            "by_construction": self.by_construction,
            "our_test": self.our_test,
            "open_question": self.open_question,
            "runs": sum(experiment.runs for experiment in self.experiments),
        }

    def row(self, measured: Mapping[Experiment, Runs]) -> dict[str, Any]:
        checks, finding = self.judge(*(measured[each] for each in self.experiments))
        return {
            **self.listing(),
            "measured": "; ".join(filter(None, [finding, *(check.measured for check in checks)])),
            "tolerance": "; ".join(dict.fromkeys(check.requirement for check in checks)),
            "holds": all(check.holds for check in checks),
            "estimates": {
                check.label: [None if math.isnan(number) else number for number in check.estimate]
                for check in checks
            },
        }
