"""Reads a waveform file back as arrays."""

import functools
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any

import numpy as np

from chipsim.errors import ChipsimError, SpecError, unknown
from chipsim.kernels.compiler import Array
from chipsim.trace.signals import Signal

_FST_HEADER_BLOCK, _FST_TIMES_OFFSET = 0, 9  # a block begins with its type and its 8-byte length
_WHOLE_FILE = "give a whole VCD or FST file"


class _EnoughError(Exception):
    """The only way to end pywellen's stream early."""


class UnknownSignalError(SpecError, KeyError):
    """A name that is not in the trace."""

    __str__ = SpecError.__str__  # KeyError would put the message in quotes


class Trace(Mapping[str, tuple[Array, Array]]):
    """Each signal's times in seconds and values, by dotted name, converted when asked for."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with _reading(path):
            header = self._open(stream_only=True)
            self._variables = _by_name(header)
        timescale = header.timescale
        if timescale is None or timescale.unit.to_exponent() is None:
            raise SpecError(f"cannot read the trace {path}: it has no time unit; add a $timescale")
        self._steps_a_second = 10 ** -timescale.unit.to_exponent() / timescale.factor
        self._ns_a_step = 1e9 / self._steps_a_second
        self._format = header.file_format

    def _open(self, stream_only: bool) -> Any:
        try:
            import pywellen
        except ImportError as error:
            raise ChipsimError(
                "reading a trace needs pywellen: pip install pywellen (on Windows, after Rust)"
            ) from error
        self.path.open("rb").close()  # pywellen would print a panic of its own
        return pywellen.Waveform(str(self.path), stream_only=stream_only)

    @functools.cached_property
    def _loaded(self) -> dict[str, Any]:
        return _by_name(self._open(stream_only=False))

    def signal(self, name: str) -> Signal:
        variable = self._variables[name]
        return Signal(name, variable.bitwidth or 0, variable.var_type == "Integer")

    def __getitem__(self, name: str) -> tuple[Array, Array]:
        if name not in self:
            raise UnknownSignalError(*unknown("signal", name, self).args)
        with _reading(self.path):
            changes = list(self._loaded[name].signal)
        steps = np.array([step for step, _ in changes], np.float64)
        values = _numbers([value for _, value in changes], _modulus(self.signal(name)))
        has_begun = np.logical_or.accumulate(~np.isnan(values))
        return steps[has_begun] / self._steps_a_second, values[has_begun]

    def stream(
        self,
        names: Sequence[str],
        see: Callable[[Array, Array, Array], bool],
        changes_a_batch: int = 100_000,
    ) -> None:
        """Give `see` batches of times in ns, indices of `names` and values, until it says True."""
        variables = [self._variables[name] for name in names]
        # pywellen's ids compare by identity, and several names may share one.
        sharers = defaultdict(list)
        for index, variable in enumerate(variables):
            sharers[str(variable.signal_ref)].append(index)
        moduli = np.array([_modulus(self.signal(name)) for name in names])
        batch: list[Any] = []

        def hand_over() -> None:
            ids = np.array(batch[1::3])
            times_ns = np.array(batch[::3], np.float64) * self._ns_a_step
            if see(times_ns, ids, _numbers(batch[2::3], moduli[ids])):
                raise _EnoughError
            batch.clear()

        def take(step: int, signal: object, value: object) -> None:
            for index in sharers[str(signal)]:
                batch.extend((step, index, value))
            if len(batch) >= 3 * changes_a_batch:
                hand_over()

        with _reading(self.path), suppress(_EnoughError):
            self._open(stream_only=True).stream_changes(take, variables)
            if batch:
                hand_over()

    def extent_ns(self) -> tuple[float, float]:
        """Return the first and the last time, which pywellen does not tell."""
        with self.path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as contents:
            if self._format == "FST" and contents[0] == _FST_HEADER_BLOCK:
                steps = struct.unpack_from(">QQ", contents, _FST_TIMES_OFFSET)
            else:
                places = contents.find(b"\n#"), contents.rfind(b"\n#")
                stamps = [re.match(rb"\n#(\d+)", contents[at : at + 32]) for at in places]
                steps = tuple(int(stamp[1]) for stamp in stamps if stamp)
        if len(steps) < 2:
            raise SpecError(f"cannot find the times in {self.path}; {_WHOLE_FILE}")
        return steps[0] * self._ns_a_step, steps[1] * self._ns_a_step

    def __contains__(self, name: object) -> bool:
        return name in self._variables

    def __iter__(self) -> Iterator[str]:
        return iter(self._variables)

    def __len__(self) -> int:
        return len(self._variables)


def read_trace(path: str | Path) -> Mapping[str, tuple[Array, Array]]:
    """Open a trace: `times_s, values = read_trace("run.vcd")["gpib.dav"]`.

    Both arrays are floats. They begin at the signal's first known value; a later unknown is NaN.
    """
    return Trace(Path(path))


def _by_name(waveform: Any) -> dict[str, Any]:
    return {variable.full_name: variable for variable in waveform.all_vars()}


def _modulus(signal: Signal) -> float:
    return 2.0**signal.bits if signal.signed else np.inf


def _numbers(values: list[Any], moduli: Array | float) -> Array:
    # pywellen gives a value with unknown bits as text, and every integer as unsigned.
    numbers = np.array([np.nan if isinstance(v, str) else v for v in values], np.float64)
    is_negative = np.isfinite(moduli) & (numbers >= moduli / 2)
    return numbers - np.where(is_negative, moduli, 0)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SpecError(f"cannot read the trace {path}: {error.strerror}") from error
    except BaseException as error:
        # A Rust panic is not an Exception, and its class cannot be imported.
        if not isinstance(error, RuntimeError) and type(error).__name__ != "PanicException":
            raise
        cause = " ".join(str(error).split())
        raise SpecError(f"cannot read the trace {path}: {cause}; {_WHOLE_FILE}") from error
