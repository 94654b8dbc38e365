"""Cutting a stream of bytes into messages. A newline ends one, except inside a counted block.

This knows only strings and blocks, so that a block is never taken for commands, however wrong the
rest of its message is.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chipsim.interop.scpi.status import Code, ScpiError

MOST_TEXT_BYTES = 1 << 16
MOST_BLOCK_BYTES = 1 << 26  # a weight for every pair of the largest cascade, in 32 bits
BLOCK_MARK = "\n"  # stands for a block in a message's text, which can hold no other newline

_NEXT_STOP = {
    b"": re.compile(rb"[\n\"'#]"),
    b'"': re.compile(rb'[\n"]'),
    b"'": re.compile(rb"[\n']"),
}
_LENGTH = re.compile(rb"#(?:([0-9])([0-9]{0,9}))?")


class Message(NamedTuple):
    text: str
    blocks: list[bytes]


class Framer:
    """One client's input. A message that is too large gives one error, and is then skipped."""

    def __init__(self) -> None:
        self._unread = bytearray()
        self._awaited = 0  # bytes that the present block still lacks
        self._begin()

    def _begin(self) -> None:
        self._text, self._quote = bytearray(), b""
        self._blocks: list[bytearray] = []
        self._block_bytes, self._is_refused = 0, False
        self._is_indefinite = False  # a #0 block is open, and takes the rest of the message

    def feed(self, data: bytes) -> Iterator[Message | ScpiError]:
        self._unread += data
        while self._unread:
            if self._awaited:
                self._take_block()
            elif self._unread.startswith(b"\n"):
                del self._unread[0]
                if not self._is_refused:
                    yield Message(
                        self._text.decode(errors="replace"), list(map(bytes, self._blocks))
                    )
                self._begin()
            elif self._is_indefinite:
                size = self._unread.find(b"\n")
                self._extend_block(len(self._unread) if size < 0 else size)
            elif not self._take_text():
                return
            if not self._is_refused and (error := self._excess()):
                self._is_refused = True
                yield error
            if self._is_refused:
                self._text.clear()
                self._blocks.clear()

    def loss(self) -> ScpiError | None:
        """Return the error to report if the client leaves now."""
        if self._awaited and not self._is_refused:
            return ScpiError(
                Code.INVALID_BLOCK_DATA,
                f"the client left {self._awaited} bytes before the block's end, so nothing of "
                "its message was run",
            )
        if self._unread or self._text.strip() or self._blocks:
            return ScpiError(
                Code.COMMUNICATION_ERROR,
                "the client left before the end of its message, which was not run; "
                "end each with a newline",
            )
        return None

    def _take_block(self) -> None:
        piece = self._unread[: self._awaited]
        del self._unread[: self._awaited]
        self._awaited -= len(piece)
        if not self._is_refused:
            self._blocks[-1] += piece

    def _take_text(self) -> bool:
        """Take text up to the next stop, or the stop itself. Return False to wait for more."""
        stop = _NEXT_STOP[self._quote].search(self._unread)
        size = stop.start() if stop else len(self._unread)
        if not size and (header := _LENGTH.match(self._unread)):
            count, digits = int(header[1] or 0), header[2] or b""
            if header[1] and count <= len(digits):
                self._blocks.append(bytearray())
                self._text += BLOCK_MARK.encode()
                self._is_indefinite = not count
                self._extend_block(int(digits[:count] or 0))
                del self._unread[: 2 + count]
                return True
            if header.end() == len(self._unread):
                return False
            size = 1
        elif not size:
            self._quote, size = b"" if self._quote else bytes(self._unread[:1]), 1
        self._text += self._unread[:size]
        del self._unread[:size]
        return True

    def _extend_block(self, size: int) -> None:
        self._awaited = size
        self._block_bytes += size

    def _excess(self) -> ScpiError | None:
        if len(self._text) > MOST_TEXT_BYTES:
            return ScpiError(
                Code.INPUT_BUFFER_OVERRUN,
                f"a message has over {MOST_TEXT_BYTES} bytes of text; split it, or use a block",
            )
        if self._block_bytes > MOST_BLOCK_BYTES:
            return ScpiError(
                Code.TOO_MUCH_DATA,
                f"a message has over {MOST_BLOCK_BYTES} bytes of blocks; send less at once",
            )
        return None
