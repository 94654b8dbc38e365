import json
import os
from typing import NamedTuple

import pytest

from chipsim.cli.main import main

# Its idle threads spin, and take a core from the other workers.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """An empty working directory."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(folder, capsys):
    """Run `chipsim` in this process, with a list of arguments or one string of them."""

    def run(arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as end:
            main(arguments.split() if isinstance(arguments, str) else arguments)
        return Outcome(end.value.code, *capsys.readouterr())

    return run
