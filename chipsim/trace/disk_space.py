"""Refusing a trace that will not fit on its disk, soon after it starts."""

import errno
import shutil
from collections.abc import Callable
from pathlib import Path

from rich.filesize import decimal

_SAMPLE_BYTES = 16_000_000  # enough that the set-up's share does not bend the estimate


class DiskSpace:
    """Watches one growing file."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._share: Callable[[], float] | None = None
        self._began_bytes = 0
        self._last_share = 0.0

    def expect(self, share: Callable[[], float]) -> None:
        """From now on, `share` says how much has been done of a stretch that begins here."""
        self._share, self._last_share = share, 0
        self._began_bytes = self._path.stat().st_size

    def check(self) -> None:
        share = self._share() if self._share else 0
        # A share may rise in jumps, and is nearest the truth just after one.
        if share <= self._last_share:
            return
        self._last_share = share
        size_bytes = self._path.stat().st_size
        if size_bytes - self._began_bytes < _SAMPLE_BYTES:
            return
        whole_bytes = self._began_bytes + (size_bytes - self._began_bytes) / share
        room_bytes = size_bytes + shutil.disk_usage(self._path).free
        if whole_bytes > room_bytes:
            raise OSError(
                errno.ENOSPC,
                "with this window and these signals it would take about "
                f"{decimal(round(whole_bytes))}, and the disk has {decimal(room_bytes)} free",
            )
