"""Reading a four-state VCD file (IEEE 1800, section 21.7.2), from any tool."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from mmap import ACCESS_READ, mmap
from pathlib import Path

import numpy as np

from chipsim.kernels import vcd_scan
from chipsim.kernels.compiler import Array
from chipsim.kernels.vcd_scan import AT, CODE_MODULUS, FIRST_STEP, PROBLEM, STEP
from chipsim.trace.source import DamageError, Pieces, Variable

_BYTES_A_SCAN = 1 << 22
_WIDEST_FLOAT_BITS = 1023
_DECLARATION = re.compile(rb"(?:\xef\xbb\xbf)?\s*+\$(\w++)(.*?)\$end(?!\S)", re.DOTALL)
_VARIABLE = re.compile(rb"\s+(\S+)\s+(\d{1,9})\s+(\S+)\s+(\S.*)", re.DOTALL)
_BIT_RANGE = re.compile(r"(?<=.)\[-?\d+:-?\d+\]$")
_TIMESCALE = re.compile(rb"([1-9]\d{0,8})([munpf]?)s")
_POWERS = {b"": 0, b"m": -3, b"u": -6, b"n": -9, b"p": -12, b"f": -15}
_PROBLEMS = {
    vcd_scan.BAD_WORD: "is no time, value or keyword",
    vcd_scan.BAD_TIME: "is no whole time below 9e18",
    vcd_scan.EARLIER_TIME: "goes back in time",
    vcd_scan.BAD_VALUE: "is no value that its variable can hold",
    vcd_scan.UNDECLARED: "is for an identifier code that no $var declares",
    vcd_scan.UNFINISHED: "is cut short by the end of the file",
}


class VcdSource:
    """The reader's `Source` states what each method promises."""

    bytes_read_whole = 256_000_000

    def __init__(self, path: Path) -> None:
        self._path = path
        self.variables: dict[str, Variable] = {}
        self.timescale: tuple[int, int] | None = None
        self._key_of: dict[str, int] = {}
        self._signals_by_key: dict[int, tuple[int, bool]] = {}
        self._body_at = self._read_header(self._mapped())
        self._keys = np.array(sorted(self._signals_by_key), np.int64)
        forms = [self._signals_by_key[key] for key in self._keys.tolist()]
        self._bits = np.array([bits for bits, _ in forms], np.int64)
        self._signed = np.array([signed for _, signed in forms], np.bool_)

    def _mapped(self) -> mmap:
        with self._path.open("rb") as file:
            return mmap(file.fileno(), 0, access=ACCESS_READ)

    def _read_header(self, text: mmap) -> int:
        """Return where the body begins."""
        at = 0
        scopes: list[str] = []
        declared: list[tuple[str, bytes, bytes, bytes]] = []
        while declaration := _DECLARATION.match(text, at):
            keyword, contents = declaration.groups()
            if keyword == b"enddefinitions":
                self._declare(declared)
                return declaration.end()
            if keyword == b"scope":
                scopes.append(_name(contents.split()[1:]))
            elif keyword == b"upscope":
                del scopes[-1:]
            elif keyword == b"timescale":
                if not (found := _TIMESCALE.fullmatch(b"".join(contents.split()).lower())):
                    raise _damage(text, declaration.start(1) - 1, "is no time unit such as 1 ns")
                self.timescale = int(found[1]), _POWERS[found[2]]
            elif keyword == b"var":
                if not (found := _VARIABLE.fullmatch(contents)):
                    raise _damage(text, declaration.start(1) - 1, "lacks a size, code or name")
                name = ".".join(filter(None, [*scopes, _name(found[4].split())]))
                declared.append((name, found[1], found[2], found[3]))
            at = declaration.end()
        raise _damage(text, at, "is no declaration, and there has been no $enddefinitions")

    def _declare(self, declared: list[tuple[str, bytes, bytes, bytes]]) -> None:
        """A name loses its bit range, unless a bus is dumped in several slices."""
        whole = {written: _BIT_RANGE.sub("", written) for written, *_ in declared}
        slices = Counter(whole.values())
        for written, kind, size, code in declared:
            name = whole[written] if slices[whole[written]] == 1 else written
            variable = self.variables[name] = Variable.declared(name, _name([kind]), int(size))
            key = self._key_of[name] = int.from_bytes(code) % CODE_MODULUS
            self._signals_by_key.setdefault(key, (variable.signal.bits, variable.signal.signed))

    def _as_declared(self, name: str, values: Array) -> Array:
        """A code is read as its first name declares it, but another may differ in sign."""
        signal = self.variables[name].signal
        if not signal.bits or signal.signed == self._signals_by_key[self._key_of[name]][1]:
            return values
        span = 2.0 ** min(signal.bits, _WIDEST_FLOAT_BITS)
        wrapped = np.where(values < 0, values + span, values)
        return np.where(signal.signed & (wrapped >= span / 2), wrapped - span, wrapped)

    def _scans(self, text: mmap, state: Array, wanted: Array) -> Iterator[list[Array]]:
        """Yield the times, ids and values of one stretch of the body after another."""
        room = min(_BYTES_A_SCAN, len(text)) // 2 + 1
        columns = np.empty(room, np.int64), np.empty(room, np.int32), np.empty(room)
        characters = np.frombuffer(text, np.uint8)
        tables = self._keys, self._bits, self._signed, wanted
        while state[AT] < len(text):
            stop = min(int(state[AT]) + _BYTES_A_SCAN, len(text))
            count = vcd_scan.scan_changes(characters, stop, state, *tables, *columns)
            if state[PROBLEM]:
                raise _damage(text, state[AT], _PROBLEMS[state[PROBLEM]])
            yield [column[:count] for column in columns]

    def extent(self) -> tuple[int, int]:
        text, nothing = self._mapped(), np.full(len(self._keys), -1, np.int32)
        state = _state(self._body_at)
        for _ in self._scans(text, state, nothing):
            if state[FIRST_STEP] >= 0:  # skip the middle
                state[AT] = max(state[AT], text.rfind(b"\n#", 0, -_BYTES_A_SCAN))
        return max(int(state[FIRST_STEP]), 0), int(state[STEP])

    def pieces(self, names: Sequence[str], until: float) -> Pieces:
        sharers = defaultdict(list)  # several names may have one code
        for index, name in enumerate(names):
            sharers[self._key_of[name]].append(index)
        wanted = np.full(len(self._keys), -1, np.int32)
        wanted[np.searchsorted(self._keys, list(sharers))] = np.arange(len(sharers))
        state = _state(self._body_at)
        for steps, ids, values in self._scans(self._mapped(), state, wanted):
            # numpy sorts numbers of 16 bits or fewer in linear time.
            order = np.argsort(ids.astype(np.min_scalar_type(len(sharers))), kind="stable")
            ends = np.cumsum(np.bincount(ids, minlength=len(sharers)))
            for indices, own in zip(sharers.values(), np.split(order, ends), strict=False):
                for index in indices if len(own) else ():
                    yield index, steps[own], self._as_declared(names[index], values[own])
            if state[STEP] > until:
                return


def _state(at: int) -> Array:
    state = np.zeros(4, np.int64)
    state[[AT, FIRST_STEP]] = at, -1
    return state


def _name(words: list[bytes]) -> str:
    return b"".join(words).decode(errors="replace")


def _damage(text: mmap, at: int, problem: str) -> DamageError:
    rest = text[at : at + 200]
    at += len(rest) - len(rest.lstrip())
    starts = range(0, at, _BYTES_A_SCAN)
    line = 1 + sum(text[k : min(k + _BYTES_A_SCAN, at)].count(b"\n") for k in starts)
    shown = rest.strip().partition(b"\n")[0][:40].rstrip().decode(errors="replace")
    return DamageError(f"on line {line}, {shown!r} {problem}")
