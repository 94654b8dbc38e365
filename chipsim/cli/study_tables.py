"""A sweep's and an ablation's findings, as tables."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from chipsim.cli.output import aligned
from chipsim.errors import RunError
from chipsim.views.study_words import counted, heading, point_name

Line = Mapping[str, Any]


def _number(value: float | None, form: str) -> str:
    return "-" if value is None else format(value, form)


def _ranged(line: Line, key: str, form: str) -> str:
    ends = line[f"{key}_interval"]
    return _number(line[key], form) + (f" ({ends[0]:{form}} to {ends[1]:{form}})" if ends else "")


def _remarks(named: Iterable[tuple[str, Line]]) -> list[str]:
    """Say each error and warning once, with where it holds unless that is everywhere."""
    places, count = defaultdict(list), 0
    for name, line in named:
        count += line["score"] is not None
        if line["error"]:
            failed = line["failed_runs"]
            kind = f"{counted(failed, 'run')} failed" if failed else "not run"
            places[kind, line["error"]].append(name)
        for warning in line["warnings"]:
            places["warning", warning].append(name)
    remarks = []
    for (kind, text), names in places.items():
        is_general = kind == "warning" and len(names) == count
        more = f" and {len(names) - 1:,} more" * (len(names) > 1)
        where = "" if is_general or not names[0] else f" at {names[0]}{more}"
        remarks.append(f"{kind}{where}: {text}")
    return remarks


def of_sweep(lines: Sequence[Line]) -> str:
    rows = [
        [*lines[0]["settings"], "score, %", "patterns", "runs passing", "yield", "without mismatch"]
    ]
    rows += [
        [
            *map(str, line["settings"].values()),
            _ranged(line, "score", ".1f"),
            _number(line["patterns"], ",.0f"),
            _number(line["run_success_rate"], ".0%"),
            _ranged(line, "yield", ".0%"),
            _ranged(line, "yield_without_mismatch", ".0%"),
        ]
        for line in lines
    ]
    key = "Brackets are 95% intervals. What is lost without mismatch is not the silicon's doing."
    remarks = _remarks((point_name(line["settings"]), line) for line in lines)
    return "\n".join([*heading(lines[0]), "", *aligned(rows, "  "), "", key, *remarks])


def ablation_cases(lines: Sequence[Line]) -> dict[str, Line]:
    """Return each case once. With one or two impairments, some are the same case."""
    cases = {"all on": lines[0]["all_on"]}
    if len(lines) > 1:
        cases |= {f"without {line['impairment']}": line["off_alone"] for line in lines}
    if len(lines) > 2:
        cases |= {f"only {line['impairment']}": line["on_alone"] for line in lines}
    return {**cases, "all off": lines[0]["all_off"]}


def of_ablation(lines: Sequence[Line]) -> str:
    ranks = [["", "impairment", "cost", "among the others", "alone", "extra patterns"]]
    ranks += [
        [
            str(line["rank"]),
            line["impairment"],
            *(_ranged(line, key, "z.1f") for key in ("cost", "cost_among_others", "cost_alone")),
            _number(line["extra_patterns"], "+z,.0f"),
        ]
        for line in lines
    ]
    cases = ablation_cases(lines)
    scores = [["impairments", "score, %", "patterns", "yield"]]
    scores += [
        [
            name,
            _ranged(case, "score", ".1f"),
            _number(case["patterns"], ",.0f"),
            _ranged(case, "yield", ".0%"),
        ]
        for name, case in cases.items()
    ]
    notes = ["Costs are percentage points of score. Brackets are 95% intervals."]
    if not any(line["cost_interval"] and line["cost_interval"][0] > 0 for line in lines):
        notes.append("No cost stands out from luck, so the ranks may be chance; try more --dies.")
    notes += [
        f"{line['impairment']} helps here: the machine learns better with it than without."
        for line in lines
        if line["cost_interval"] and line["cost_interval"][1] < 0
    ]
    notes += _remarks((f"'{name}'", case) for name, case in cases.items())
    return "\n".join(
        [*heading(lines[0]), "", *aligned(ranks, "  "), "", *aligned(scores, "  "), "", *notes]
    )


def raise_failures(lines: Iterable[Line]) -> None:
    if failed := [line for line in lines if line["failed_runs"]]:
        count = sum(line["failed_runs"] for line in failed)
        raise RunError(f"{counted(count, 'run')} failed, and scored 0: {failed[0]['error']}")
