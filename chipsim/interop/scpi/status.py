"""The error queue of SCPI-99, and the status registers of IEEE 488.2."""

from collections import deque
from enum import IntEnum
from itertools import accumulate

QUEUE_LENGTH = 32
_LONGEST_DESCRIPTION = 255

# Bits of the standard event status register. An error sets one by the hundreds of its number.
OPERATION_COMPLETE, _POWER_ON = 1, 128
_COMMAND_ERROR = 32
_ERROR_EVENTS = {1: _COMMAND_ERROR, 2: 16, 3: 8}
# Bits of the status byte.
_ERROR_AVAILABLE, _MESSAGE_AVAILABLE, _EVENT_SUMMARY, MASTER_SUMMARY = 4, 16, 32, 64


class Code(IntEnum):
    """The standard's numbers. Each name is the standard's text."""

    NO_ERROR = 0
    SYNTAX_ERROR = -102
    INVALID_SEPARATOR = -103
    DATA_TYPE_ERROR = -104
    PARAMETER_NOT_ALLOWED = -108
    MISSING_PARAMETER = -109
    HEADER_SEPARATOR_ERROR = -111
    PROGRAM_MNEMONIC_TOO_LONG = -112
    UNDEFINED_HEADER = -113
    INVALID_CHARACTER_IN_NUMBER = -121
    EXPONENT_TOO_LARGE = -123
    TOO_MANY_DIGITS = -124
    INVALID_SUFFIX = -131
    SUFFIX_TOO_LONG = -134
    SUFFIX_NOT_ALLOWED = -138
    CHARACTER_DATA_TOO_LONG = -144
    INVALID_STRING_DATA = -151
    INVALID_BLOCK_DATA = -161
    EXPRESSION_DATA_NOT_ALLOWED = -178
    EXECUTION_ERROR = -200
    SETTINGS_CONFLICT = -221
    DATA_OUT_OF_RANGE = -222
    TOO_MUCH_DATA = -223
    ILLEGAL_PARAMETER_VALUE = -224
    OUT_OF_MEMORY = -225
    HARDWARE_ERROR = -240
    HARDWARE_MISSING = -241
    SYSTEM_ERROR = -310
    QUEUE_OVERFLOW = -350
    COMMUNICATION_ERROR = -360
    INPUT_BUFFER_OVERRUN = -363

    @property
    def event(self) -> int:
        return _ERROR_EVENTS[-self // 100]

    @property
    def ends_message(self) -> bool:
        """After a command error the header path is in doubt, so the rest is not run."""
        return self.event == _COMMAND_ERROR


class ScpiError(Exception):
    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail

    def entry(self) -> tuple[int, str]:
        text = self.code.name.replace("_", " ").capitalize()
        described = f"{text};{self.detail}" if self.detail else text
        # The limit is on what is sent, where a character may be a long escape.
        sizes = accumulate(
            len(c.encode("unicode_escape")) for c in described[:_LONGEST_DESCRIPTION]
        )
        return int(self.code), described[: sum(size <= _LONGEST_DESCRIPTION for size in sizes)]


class Status:
    def __init__(self) -> None:
        self.errors: deque[tuple[int, str]] = deque()
        self.events = _POWER_ON
        self.enables = {"event": 0, "service": 0, "operation": 0, "questionable": 0}

    def report(self, error: ScpiError) -> None:
        self.events |= error.code.event
        if len(self.errors) == QUEUE_LENGTH:
            self.errors.pop()
            self.report(ScpiError(Code.QUEUE_OVERFLOW))
        else:
            self.errors.append(error.entry())

    def next_error(self) -> tuple[int, str]:
        return self.errors.popleft() if self.errors else ScpiError(Code.NO_ERROR).entry()

    def take_events(self) -> int:
        events, self.events = self.events, 0
        return events

    def clear(self) -> None:
        self.errors.clear()
        self.events = 0

    def byte(self, has_reply: bool) -> int:
        summary = (
            _ERROR_AVAILABLE * bool(self.errors)
            | _MESSAGE_AVAILABLE * has_reply
            | _EVENT_SUMMARY * bool(self.events & self.enables["event"])
        )
        return summary | MASTER_SUMMARY * bool(summary & self.enables["service"])
