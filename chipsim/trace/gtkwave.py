"""The layout (.gtkw) with which GTKWave opens a trace."""

import math
import os
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from chipsim.files import replacing
from chipsim.trace.groups import Group, grouped
from chipsim.trace.signals import STEP_NAMES, STEP_SIGNALS, Signal

STEPS_FILE = "chipsim-steps.txt"  # GTKWave takes the names of values only from a file of their own
_MOST_A_GROUP = 64
_MOST_TALL = 12  # curves in a group; more would push the other groups out of the window
_WINDOW_PIXELS, _NAMES_PIXELS, _WAVES_PIXELS = (1400, 900), 260, 1060
# GTKWave ignores [timestart] if the view would pass the end, so allow for a wider pane.
_WIDEST_WAVES_PIXELS = 1200
_PIXELS_A_FRAME = 200  # at zoom z, GTKWave draws 2**-z time units in this many

# GTKWave's flags for a row (TR_* in its analyzer.h).
_HEXADECIMAL, _DECIMAL, _BINARY, _RIGHT_JUSTIFIED = 0x2, 0x4, 0x8, 0x20
_BLANK, _SIGNED, _COLLAPSED, _TRANSLATED = 0x200, 0x400, 0x1000, 0x2000
_ANALOG_STEPS, _TALLER, _REAL = 0x8000, 0x20000, 0x40000
_CLOSED, _GROUP_BEGINS, _GROUP_ENDS = 0x400000, 0x800000, 0x1000000
_COLOURS = (3, 2, 4)  # yellow, orange and green: the others are dim on black


def layout_path(trace: Path) -> Path:
    return trace.with_suffix(".gtkw")


def write_layout(
    trace: Path, signals: Sequence[Signal], first_ns: int, window_ns: tuple[int, int]
) -> bool:
    """Write the layout beside a trace. Return False instead if one is there that is the user's."""
    path = layout_path(trace)
    if os.path.lexists(path):
        if not (path.is_file() and os.access(path, os.R_OK | os.W_OK)):
            return False
        seal, _, rest = path.read_bytes().partition(b"\n")
        if seal != _seal(rest):
            return False
    steps = trace.with_name(STEPS_FILE)
    if not steps.exists() and any(signal.name in STEP_SIGNALS for signal in signals):
        _write(steps, "".join(f"{step} {name}\n" for step, name in STEP_NAMES.items()).encode())
    body = os.fsencode(
        "".join(f"{line}\n" for line in _lines(trace, signals, first_ns, *window_ns))
    )
    _write(path, _seal(body) + b"\n" + body)
    return True


def _write(path: Path, contents: bytes) -> None:
    with replacing(path) as draft:
        draft.write_bytes(contents)


def _seal(body: bytes) -> bytes:
    return b"[*] chipsim replaces this layout only while it is unedited: %08x" % zlib.crc32(body)


def _lines(
    trace: Path, signals: Sequence[Signal], first_ns: int, start_ns: int, end_ns: int
) -> Iterator[str]:
    # GTKWave finds the other files by where they lie from [savefile], if that has a folder in it.
    if trace.name.isprintable():  # a line break in a name would begin a command
        yield f'[dumpfile] "./{trace.name}"'
        yield f'[savefile] "./{layout_path(trace).name}"'
    yield f"[timestart] {start_ns}"
    yield "[size] {} {}".format(*_WINDOW_PIXELS)
    pixels = _WAVES_PIXELS if start_ns == first_ns else _WIDEST_WAVES_PIXELS
    zoom = -math.log2(max(1, (end_ns - start_ns) * _PIXELS_A_FRAME / pixels))
    yield f"*{zoom:.6f} -1"
    yield f"[signals_width] {_NAMES_PIXELS}"
    yield "[sst_expanded] 0"
    for group, members in grouped(signals).items():
        hidden = _COLLAPSED if group.is_detail else 0
        yield f"@{_GROUP_BEGINS | _BLANK | (_CLOSED if group.is_detail else 0):x}"
        yield f"-{group.title}"
        for number, signal in enumerate(members[:_MOST_A_GROUP]):
            yield f"@{_flags(signal, group) | _RIGHT_JUSTIFIED | hidden:x}"
            if signal.name in STEP_SIGNALS:
                yield f"^1 ./{STEPS_FILE}"
            if not signal.bits:
                yield f"[color] {_COLOURS[number % len(_COLOURS)]}"
            name = signal.name + (
                f"[{signal.bits - 1}:0]" if signal.kind == "wire" and signal.bits > 1 else ""
            )
            # GTKWave shows only what follows the last dot, and dac.code is not adc.code.
            yield f"+{{{signal.name.replace('.', ' ')}}} {name}"
            if not signal.bits and len(members) <= _MOST_TALL:
                yield f"@{_TALLER | hidden:x}"
                yield "-"
        yield f"@{_GROUP_ENDS | _BLANK | (_CLOSED | hidden if hidden else 0):x}"
        yield f"-{group.title}"


def _flags(signal: Signal, group: Group) -> int:
    if not signal.bits:
        return _ANALOG_STEPS | _REAL
    if signal.bits == 1:
        return _BINARY
    if signal.name in STEP_SIGNALS:
        return _DECIMAL | _TRANSLATED
    if signal.signed:
        return _SIGNED
    return _HEXADECIMAL if group.is_hexadecimal else _DECIMAL
