"""Values as replies, and arrays as they travel in either direction."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from chipsim.interop.scpi.parameters import quantity
from chipsim.interop.scpi.status import Code, ScpiError
from chipsim.interop.scpi.syntax import Datum, Word
from chipsim.kernels.compiler import Array

Reply: TypeAlias = "int | float | str | Array | tuple[Reply, ...]"

_INFINITY, _NOT_A_NUMBER = 9.9e37, 9.91e37  # as SCPI writes them


@dataclass
class Format:
    """How arrays travel. Blocks are accepted whatever the kind of the replies."""

    kind: str = "ASC"
    bits: int = 32
    byte_order: str = "NORM"

    @property
    def _dtype(self) -> str:
        return f"{'>' if self.byte_order == 'NORM' else '<'}f{self.bits // 8}"

    def array(self, data: Sequence[Datum]) -> Array:
        """Return the numbers of one block, or of a list."""
        block, size = data[0], self.bits // 8
        if len(data) > 1 or not isinstance(block, bytes):
            return np.array([float(quantity(datum)) for datum in data])
        if len(block) % size:
            raise ScpiError(
                Code.INVALID_BLOCK_DATA,
                f"{len(block)} bytes are no whole number of {self.bits}-bit floats; see FORMat",
            )
        numbers = np.frombuffer(block, self._dtype)
        # Round numbers in the wrong byte order are subnormal, and would pass for zeros.
        with np.errstate(invalid="ignore"):
            if ((numbers != 0) & (np.abs(numbers) < np.finfo(numbers.dtype).tiny)).any():
                raise ScpiError(
                    Code.ILLEGAL_PARAMETER_VALUE,
                    f"the block's bytes seem not to be in {self.byte_order} order; "
                    "NORMal is big-endian, and FORMat:BORDer SWAPped is little-endian",
                )
            return numbers.astype(np.float64)

    def encode(self, reply: Reply) -> bytes:
        if isinstance(reply, np.ndarray):
            if self.kind == "ASC":
                return self.encode(tuple(reply.ravel().tolist()))
            block = reply.astype(self._dtype).tobytes()
            return b"#%d%d%b" % (len(str(len(block))), len(block), block)
        if isinstance(reply, tuple):
            return b",".join(map(self.encode, reply))
        if isinstance(reply, Word):
            return reply.encode()
        if isinstance(reply, str):
            return b'"%b"' % reply.replace('"', '""').encode("unicode_escape")
        if isinstance(reply, int):
            return b"%d" % reply
        if not math.isfinite(reply):
            reply = _NOT_A_NUMBER if math.isnan(reply) else math.copysign(_INFINITY, reply)
        mantissa, letter, exponent = repr(float(reply)).upper().partition("E")
        return f"{mantissa}{'' if '.' in mantissa else '.0'}{letter}{exponent}".encode()
