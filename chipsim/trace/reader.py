"""Reads a waveform file back as arrays."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from chipsim.errors import ChipsimError, SpecError, unknown
from chipsim.kernels.compiler import Array


class UnknownSignalError(SpecError, KeyError):
    """A name that is not in the trace."""

    __str__ = SpecError.__str__  # KeyError would put the message in quotes


class Trace(Mapping[str, tuple[Array, Array]]):
    """Each signal's times in seconds and values, by dotted name, converted when asked for."""

    def __init__(self, path: Path) -> None:
        try:
            import pywellen
        except ImportError as error:
            raise ChipsimError(
                "reading a trace needs pywellen: pip install pywellen (on Windows, after Rust)"
            ) from error
        self._path = path
        with _reading(path):
            path.open("rb").close()  # pywellen would print a panic of its own
            waveform = pywellen.Waveform(str(path))
            self._variables = {variable.full_name: variable for variable in waveform.all_vars()}
        timescale = waveform.timescale
        if timescale is None or timescale.unit.to_exponent() is None:
            raise SpecError(f"cannot read the trace {path}: it has no time unit; add a $timescale")
        self._steps_a_second = 10 ** -timescale.unit.to_exponent() / timescale.factor

    def __getitem__(self, name: str) -> tuple[Array, Array]:
        if name not in self:
            raise UnknownSignalError(*unknown("signal", name, self).args)
        variable = self._variables[name]
        with _reading(self._path):
            changes = list(variable.signal)
        steps = np.array([step for step, _ in changes], np.float64)
        # pywellen gives a value with unknown bits as text, and every integer as unsigned.
        values = np.array([np.nan if isinstance(v, str) else v for _, v in changes], np.float64)
        if variable.var_type == "Integer":
            values[values >= 2.0 ** (variable.bitwidth - 1)] -= 2.0**variable.bitwidth
        has_begun = np.logical_or.accumulate(~np.isnan(values))
        return steps[has_begun] / self._steps_a_second, values[has_begun]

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
        raise SpecError(f"cannot read the trace {path}: {cause}; give a whole VCD file") from error
