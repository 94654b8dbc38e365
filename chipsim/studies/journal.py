"""The finished runs of a study that has not ended, kept so that it can go on after a stop."""

import json
import os
import time
import zlib
from contextlib import suppress
from pathlib import Path

import numba
import numpy as np
import platformdirs

from chipsim.errors import ChipsimError
from chipsim.studies.template import Job, Run

_KEPT_SECONDS = 30 * 86_400
_SUFFIX = ".chipsim-runs"


def _checksum(text: bytes) -> str:
    """A kill or a full disk can cut a line short, and a power cut can leave anything in it."""
    return f"{zlib.crc32(text):08x}"


class Journal:
    """One line a run, in a file named after everything that the runs depend on."""

    def __init__(self, study: object, folder: str | os.PathLike[str] | None) -> None:
        import joblib

        usual = platformdirs.user_cache_path("chipsim") / "sweeps"
        name = joblib.hash((study, np.__version__, numba.__version__), "sha1")
        self._path = Path(usual if folder is None else folder, name + _SUFFIX)
        self._kept: dict[str, Run] = {}
        self._append("")  # a folder that cannot be written is refused before any work
        for other in self._path.parent.glob("*" + _SUFFIX):
            with suppress(OSError):  # another study may have just removed it
                if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    other.unlink()
        with self._path.open("rb") as file:
            for line in file:
                checksum, _, text = line.strip().partition(b" ")
                if text and checksum == _checksum(text).encode():  # else the run is done again
                    job, run = json.loads(text)
                    self._kept[json.dumps(job)] = run

    def find(self, job: Job) -> Run | None:
        return self._kept.get(json.dumps(job))

    def add(self, job: Job, run: Run) -> None:
        text = json.dumps([job, run])
        self._append(f"{_checksum(text.encode())} {text}")

    def remove(self) -> None:
        self._path.unlink(missing_ok=True)

    def _append(self, line: str) -> None:
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("a", encoding="utf-8") as file:
                file.write(line + "\n")
        except OSError as error:
            raise ChipsimError(
                f"cannot keep finished runs in {self._path.parent}: {error.strerror}; "
                "name another folder with --keep-in"
            ) from error
