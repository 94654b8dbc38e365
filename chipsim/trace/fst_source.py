"""Reading an FST file, through the program in fst_child.py."""

import gzip
import importlib.util
import os
import pickle
import struct
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen
from typing import Any

import numpy as np

from chipsim.errors import ChipsimError
from chipsim.trace import fst_child
from chipsim.trace.source import DamageError, Pieces, Variable

# A block begins with its type and its length. The wrapper then has the length once unpacked.
FIRST_BYTES = _HEADER_BLOCK, _GZIP_WRAPPER = b"\x00", b"\xfe"
_HEADER, _WRAPPER_BYTES = struct.Struct(">9xQQ"), 17
_DAMAGED = "its FST blocks are damaged or cut short"


class FstSource:
    """The reader's `Source` states what each method promises."""

    bytes_read_whole = 2_000_000

    def __init__(self, path: Path) -> None:
        if not importlib.util.find_spec("pywellen"):
            raise ChipsimError(
                "reading FST needs pywellen: pip install pywellen (on Windows, after Rust)"
            )
        self._path = path
        self.timescale: tuple[int, int] | None
        [(self.timescale, declared)] = self._replies(None, 0)
        if self.timescale and str(self.timescale[0]).rstrip("0") != "1":  # pywellen's overflowed
            raise DamageError(_DAMAGED)
        self.variables = {name: Variable.declared(name, *form) for name, *form in declared}

    def _replies(self, wanted: list[tuple[str, bool]] | None, until: float) -> Iterator[Any]:
        command = [sys.executable, "-P", fst_child.__file__]
        environment = {**os.environ, "RUST_BACKTRACE": "0"}
        with Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment) as child:
            assert child.stdin and child.stdout
            try:
                with child.stdin:
                    pickle.dump((str(self._path), wanted, until), child.stdin)
                with suppress(EOFError, pickle.UnpicklingError):
                    while True:
                        yield pickle.load(child.stdout)
                if child.wait():
                    raise DamageError(_DAMAGED)
            finally:
                child.kill()

    def extent(self) -> tuple[int, int]:
        """pywellen does not tell it."""
        with self._path.open("rb") as file:
            is_wrapped = file.read(1) == _GZIP_WRAPPER
            file.seek(_WRAPPER_BYTES if is_wrapped else 0)
            header = (gzip.GzipFile(fileobj=file) if is_wrapped else file).read(_HEADER.size)
        first, last = _HEADER.unpack(header)
        if first > last:
            raise DamageError(_DAMAGED)
        return first, last

    def pieces(self, names: Sequence[str], until: float) -> Pieces:
        wanted = [(name, self.variables[name].signal.signed) for name in names]
        latest = [0] * len(names)
        for index, packed_steps, values in self._replies(wanted, until):
            steps = np.frombuffer(packed_steps, np.int64)
            if (np.diff(steps, prepend=latest[index]) < 0).any() or steps.min() < 0:
                raise DamageError(_DAMAGED)
            latest[index] = steps[-1]
            yield index, steps, np.frombuffer(values)
