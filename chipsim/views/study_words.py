"""What a study's table and its picture both say."""

from collections.abc import Mapping
from typing import Any


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def heading(line: Mapping[str, Any]) -> tuple[str, str]:
    without = f", without {', '.join(line['without'])}" if line["without"] else ""
    return (
        f"{line['task']} on {line['board']}: {line['rule']}, layers "
        f"{'-'.join(map(str, line['layers']))}, {line['connect']}{without}",
        f"{counted(line['dies'], 'die')} x {counted(line['runs'], 'run')}, from die {line['die']} "
        f"and seed {line['seed']}; a die passes at a threshold of {line['threshold']:g} "
        f"{line['scored_on']}",
    )


def point_name(settings: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={value}" for name, value in settings.items())
