"""The grammar of a program message (IEEE 488.2, section 7), and SCPI's header paths."""

import itertools
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple, TypeAlias

from chipsim.interop.scpi.framing import BLOCK_MARK, Message
from chipsim.interop.scpi.status import Code, ScpiError

_LONGEST_MNEMONIC, _MOST_DIGITS, _LARGEST_EXPONENT = 12, 255, 32_000
_BASES = {"H": 16, "Q": 8, "B": 2}

_WHITE = r"[\x00-\x09\x0b-\x20]"
_MNEMONIC = r"[A-Za-z][A-Za-z0-9_]*+"
_GAP = re.compile(f"{_WHITE}*+")
_HEADER = re.compile(rf"(\*{_MNEMONIC}|:?{_MNEMONIC}(?::{_MNEMONIC})*+)(\??)")
_HEADER_END = re.compile(rf"{_WHITE}|;|\Z")
_DATUM = re.compile(
    rf"(?P<word>{_MNEMONIC})"
    r"""|(?P<string>"(?:[^"]|"")*+"|'(?:[^']|'')*+')"""
    r"|\#(?P<based>[Hh][0-9A-Fa-f]++|[Qq][0-7]++|[Bb][01]++)(?![0-9A-Za-z.])"
    r"|(?P<mantissa>[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++))"
    rf"(?:{_WHITE}*+[Ee]{_WHITE}*+(?P<exponent>[+-]?[0-9]++))?"
    rf"(?:{_WHITE}*+(?P<suffix>/?[A-Za-z][A-Za-z0-9/.-]*+))?"
    rf"|{BLOCK_MARK}"
)
# What is wrong with a parameter that begins so.
_MALFORMED = (
    ("['\"]", Code.INVALID_STRING_DATA, "a string that is closed"),
    ("#[HhQqBb]|[+.-]", Code.INVALID_CHARACTER_IN_NUMBER, "digits of the number's base"),
    ("#", Code.INVALID_BLOCK_DATA, "a length, as in #14abcd,"),
    (r"\(", Code.EXPRESSION_DATA_NOT_ALLOWED, "a plain value"),
    ("", Code.SYNTAX_ERROR, "a parameter"),
)


class Number(NamedTuple):
    value: Decimal
    suffix: str = ""


class Word(str):
    """Character data, such as SWAPped; a plain `str` was in quotes."""


Datum: TypeAlias = Number | str | bytes


class Unit(NamedTuple):
    header: str  # from the root, in capitals, with its question mark
    data: list[Datum]


def forms(mnemonic: str) -> list[str]:
    """Return the short and long forms of a name that is written like `WEIGhts`."""
    return [re.sub("[a-z]", "", mnemonic), mnemonic.upper()]


def spellings(pattern: str) -> set[str]:
    """Return every header that means a command that is written like `SYSTem:ERRor[:NEXT]?`."""
    nodes = [
        [*forms(name), *([""] if bracket else [])]
        for bracket, name in re.findall(r"(\[?):?([*\w]+)", pattern)
    ]
    mark = "?" * pattern.endswith("?")
    return {":".join(filter(None, chosen)) + mark for chosen in itertools.product(*nodes)}


def parse(message: Message) -> Iterator[Unit]:
    """Yield a message's units in turn, and raise at the first that is malformed."""
    text, blocks, path = message.text, iter(message.blocks), ""
    at = _past_gap(text, 0)
    while at < len(text):
        found = _HEADER.match(text, at)
        if not found:
            raise _expected(Code.SYNTAX_ERROR, "a header", text, at)
        if not _HEADER_END.match(text, found.end()):
            raise _expected(Code.HEADER_SEPARATOR_ERROR, "a space", text, found.end())
        header = found[1].upper()
        if max(map(len, header.lstrip("*").split(":"))) > _LONGEST_MNEMONIC:
            raise ScpiError(Code.PROGRAM_MNEMONIC_TOO_LONG, header)
        if not header.startswith("*"):
            header = header[1:] if header.startswith(":") else path + header
            path = header[: header.rfind(":") + 1]
        data, at = _data(text, _past_gap(text, found.end()), blocks)
        yield Unit(header + found[2], data)
        at = _past_gap(text, at + 1)


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _expected(code: Code, wanted: str, text: str, at: int) -> ScpiError:
    return ScpiError(code, f"expected {wanted} at character {at + 1}: {text[at : at + 20]}")


def _data(text: str, at: int, blocks: Iterator[bytes]) -> tuple[list[Datum], int]:
    """Return a unit's parameters, and where the unit ends."""
    data: list[Datum] = []
    while at < len(text) and text[at] != ";":
        if data:
            if text[at] != ",":
                raise _expected(Code.INVALID_SEPARATOR, "a comma or semicolon", text, at)
            at = _past_gap(text, at + 1)
        found = _DATUM.match(text, at)
        if not found:
            _, code, wanted = next(row for row in _MALFORMED if re.match(row[0], text[at : at + 2]))
            raise _expected(code, wanted, text, at)
        data.append(next(blocks) if found[0] == BLOCK_MARK else _datum(found))
        at = _past_gap(text, found.end())
    return data, at


def _datum(found: re.Match[str]) -> Datum:
    for part, code in (("word", Code.CHARACTER_DATA_TOO_LONG), ("suffix", Code.SUFFIX_TOO_LONG)):
        if len(found[part] or "") > _LONGEST_MNEMONIC:
            raise ScpiError(code, f"{found[part][:40]} has over {_LONGEST_MNEMONIC} characters")
    if found["word"]:
        return Word(found["word"])
    if string := found["string"]:
        return string[1:-1].replace(2 * string[0], string[0])
    digits = found["mantissa"] or found["based"][1:]
    if len(digits.replace(".", "").lstrip("+-0")) > _MOST_DIGITS:
        raise ScpiError(Code.TOO_MANY_DIGITS, f"write at most {_MOST_DIGITS}")
    if found["based"]:
        return Number(Decimal(int(digits, _BASES[found["based"][0].upper()])))
    exponent = Decimal(found["exponent"] or 0)
    if exponent.copy_abs() > _LARGEST_EXPONENT:
        raise ScpiError(Code.EXPONENT_TOO_LARGE, f"write at most {_LARGEST_EXPONENT}")
    return Number(Decimal(f"{digits}E{exponent}"), (found["suffix"] or "").upper())
