"""What every SCPI instrument has: dispatch, the common commands, status and formats."""

import inspect
import logging
from collections.abc import Callable
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from chipsim.errors import RunError, SpecError, unknown
from chipsim.interop.scpi.formats import Format, Reply
from chipsim.interop.scpi.framing import Message
from chipsim.interop.scpi.parameters import Converter, as_given, choice, is_word, whole
from chipsim.interop.scpi.status import MASTER_SUMMARY, OPERATION_COMPLETE, Code, ScpiError, Status
from chipsim.interop.scpi.syntax import Datum, Number, Unit, Word, parse, spellings

MOST_REPLY_BYTES = 1 << 28

_Method = TypeVar("_Method", bound=Callable[..., Any])
_BYTE, _REGISTER = whole(0, 255), whole(0, 65_535)
_BITS, _USUAL_BITS = whole(32, 64), Number(Decimal(Format.bits))
_REGISTER_BITS = 0x7FFF  # SCPI keeps bit 15 at 0


class Command(NamedTuple):
    pattern: str
    method: Callable[..., Any]
    converters: tuple[Converter, ...]
    fewest: int
    defaults: tuple[object, ...]  # of the parameters after those
    repeats_last: bool

    def arguments(self, device: "Device", data: list[Datum]) -> list[Any]:
        most = len(self.converters)
        if len(data) < self.fewest:
            raise ScpiError(Code.MISSING_PARAMETER, f"{self.pattern} needs {self.fewest}")
        if len(data) > most and not self.repeats_last:
            raise ScpiError(Code.PARAMETER_NOT_ALLOWED, f"{self.pattern} takes at most {most}")
        return [
            self.defaults[k - self.fewest]
            if 0 <= k - self.fewest < len(self.defaults) and is_word(datum, "DEFault")
            else self.converters[min(k, most - 1)](device, datum)
            for k, datum in enumerate(data)
        ]


COMMANDS: dict[str, Command] = {}  # by every spelling of each header


def command(
    pattern: str, *converters: Converter, converts_default: bool = False
) -> Callable[[_Method], _Method]:
    """Make a method a command. Its own defaults and `*` say which parameters may be left out.

    `DEFault` leaves one out too, unless the converters give that word a meaning of their own.
    """

    def register(method: _Method) -> _Method:
        signature = inspect.getfullargspec(method)
        defaults = signature.defaults or ()
        fewest = len(signature.args) - 1 - len(defaults)
        defaults = () if converts_default else defaults
        entry = Command(pattern, method, converters, fewest, defaults, bool(signature.varargs))
        COMMANDS.update(dict.fromkeys(spellings(pattern), entry))
        return method

    return register


class Device:
    """Each command is finished before the next begins, so no operation is ever pending."""

    def __init__(self) -> None:
        self.status, self.format = Status(), Format()
        self._replies: list[bytes] = []

    def execute(self, message: Message | ScpiError) -> bytes:
        """Run what a framer gave, and return its line of replies if there are any."""
        if isinstance(message, ScpiError):
            self.status.report(message)
            return b""
        room = MOST_REPLY_BYTES
        try:
            for unit in parse(message):
                if (reply := self._attempt(unit)) is not None:
                    self._replies.append(self.format.encode(reply))
                    if (room := room - len(self._replies[-1])) < 0:
                        self._replies.clear()
                        raise ScpiError(
                            Code.OUT_OF_MEMORY,
                            f"the replies are over {MOST_REPLY_BYTES} bytes; ask for less at once",
                        )
        except ScpiError as error:
            self.status.report(error)
        replies, self._replies = self._replies, []
        return b";".join(replies) + b"\n" if replies else b""

    def _attempt(self, unit: Unit) -> "Reply | None":
        if unit.header not in COMMANDS:
            hint = unknown("header", unit.header[:80], map(str.lower, COMMANDS))
            raise ScpiError(Code.UNDEFINED_HEADER, str(hint))
        entry = COMMANDS[unit.header]
        try:
            reply: Reply | None = entry.method(self, *entry.arguments(self, unit.data))
        except ScpiError as error:
            if error.code.ends_message:
                raise
            self.status.report(error)
        except SpecError as error:
            code = Code.ILLEGAL_PARAMETER_VALUE if unit.data else Code.EXECUTION_ERROR
            self.status.report(ScpiError(code, str(error)))
        except RunError as error:
            self.status.report(ScpiError(Code.HARDWARE_ERROR, str(error)))
        except Exception as error:  # a fault of ours must not cost the user the machine
            logging.getLogger(__name__).exception("%s failed", entry.pattern)
            self.status.report(ScpiError(Code.SYSTEM_ERROR, type(error).__name__))
        else:
            return reply
        return None

    @command("*CLS")
    def clear_status(self) -> None:
        self.status.clear()

    @command("*ESE", _BYTE)
    def enable_events(self, mask: int) -> None:
        self.status.enables["event"] = mask

    @command("*ESE?")
    def enabled_events(self) -> Reply:
        return self.status.enables["event"]

    @command("*ESR?")
    def events(self) -> Reply:
        return self.status.take_events()

    @command("*SRE", _BYTE)
    def enable_service(self, mask: int) -> None:
        self.status.enables["service"] = mask & ~MASTER_SUMMARY

    @command("*SRE?")
    def enabled_service(self) -> Reply:
        return self.status.enables["service"]

    @command("*STB?")
    def status_byte(self) -> Reply:
        return self.status.byte(has_reply=bool(self._replies))

    @command("*OPC")
    def note_completion(self) -> None:
        self.status.events |= OPERATION_COMPLETE

    @command("*OPC?")
    def is_complete(self) -> Reply:
        return 1

    @command("*WAI")
    def await_completion(self) -> None:
        """Nothing is pending."""

    @command("SYSTem:ERRor[:NEXT]?")
    def next_error(self) -> Reply:
        return self.status.next_error()

    @command("SYSTem:ERRor:COUNt?")
    def error_count(self) -> Reply:
        return len(self.status.errors)

    @command("SYSTem:VERSion?")
    def scpi_version(self) -> Reply:
        return 1999.0

    @command("STATus:OPERation[:EVENt]?")
    @command("STATus:OPERation:CONDition?")
    @command("STATus:QUEStionable[:EVENt]?")
    @command("STATus:QUEStionable:CONDition?")
    def conditions(self) -> Reply:
        """SCPI requires these registers, but none of their bits."""
        return 0

    @command("STATus:OPERation:ENABle", _REGISTER)
    def enable_operations(self, mask: int) -> None:
        self.status.enables["operation"] = mask & _REGISTER_BITS

    @command("STATus:OPERation:ENABle?")
    def enabled_operations(self) -> Reply:
        return self.status.enables["operation"]

    @command("STATus:QUEStionable:ENABle", _REGISTER)
    def enable_questionables(self, mask: int) -> None:
        self.status.enables["questionable"] = mask & _REGISTER_BITS

    @command("STATus:QUEStionable:ENABle?")
    def enabled_questionables(self) -> Reply:
        return self.status.enables["questionable"]

    @command("STATus:PRESet")
    def preset_status(self) -> None:
        self.status.enables.update(operation=0, questionable=0)

    @command("FORMat[:DATA]", choice("ASCii", "REAL"), as_given)
    def set_format(self, kind: str, length: Datum = _USUAL_BITS) -> None:
        if kind == "ASC" and length == Number(Decimal(0)):  # as many digits as the device likes
            length = _USUAL_BITS
        bits = _BITS(self, length)
        if bits not in (32, 64):
            raise SpecError(f"there are no {bits}-bit floats; use 32 or 64")
        self.format.kind, self.format.bits = kind, bits

    @command("FORMat[:DATA]?")
    def present_format(self) -> Reply:
        return Word(self.format.kind), self.format.bits

    @command("FORMat:BORDer", choice("NORMal", "SWAPped"))
    def set_byte_order(self, order: str) -> None:
        self.format.byte_order = order

    @command("FORMat:BORDer?")
    def byte_order(self) -> Reply:
        return Word(self.format.byte_order)
