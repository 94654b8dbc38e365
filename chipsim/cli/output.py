"""What the commands' reports share."""

from collections.abc import Iterable

CHECK_FAILED, BAD_INPUT, RUN_FAILED = 1, 2, 3  # exit statuses


def labelled(heading: str, rows: Iterable[tuple[str, object]]) -> str:
    return "\n".join([heading, *(f"  {label:<20}{text}" for label, text in rows)])
