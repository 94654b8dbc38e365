"""A register's word: named bit fields, most significant first, in bitstring's notation."""

import functools
from typing import Any

import bitstring
import numpy as np

from chipsim.kernels.compiler import Array


class Word:
    def __init__(self, **fields: str) -> None:
        self.fields = {name: bitstring.Dtype(token) for name, token in fields.items()}
        lengths = [dtype.bitlength or 0 for dtype in self.fields.values()]
        self.size = sum(lengths) // 8
        shifts = (8 * self.size - np.cumsum(lengths)).tolist()
        self._places = list(zip(fields, shifts, lengths, strict=True))
        tokens = ",".join(fields.values())

        # A controller that steps sends the same few words over and over.
        @functools.lru_cache(maxsize=4096)
        def encode(**values: float) -> bytes:
            """Return one word. A field that is not given is zero."""
            return bitstring.pack(tokens, *(values.get(name, 0) for name in fields)).to_bytes()

        @functools.lru_cache(maxsize=4096)
        def decode(data: bytes) -> dict[str, Any]:
            return dict(zip(fields, bitstring.Bits.from_bytes(data).unpack(tokens), strict=True))

        self.pack, self.unpack = encode, decode

    def pack_many(self, **columns: Any) -> bytes:
        """Return many words of whole-number fields, laid out as by `pack` but at numpy's speed."""
        words: Array = np.zeros((), np.int32)
        for name, shift, length in self._places:
            words = (
                words | (np.asarray(columns.get(name, 0), np.int32) & (1 << length) - 1) << shift
            )
        return np.asarray(words).astype(f">u{self.size}").tobytes()

    def unpack_many(self, data: bytes) -> dict[str, Array]:
        if self.size == len(self.fields) == 1:  # plain bytes, as most of the traffic is
            ((name, dtype),) = self.fields.items()
            return {
                name: np.frombuffer(data, np.int8 if dtype.is_signed else np.uint8).astype(np.int32)
            }
        words = np.frombuffer(data, f">u{self.size}").astype(np.int32)
        columns = {}
        for name, shift, length in self._places:
            column = words >> shift & (1 << length) - 1
            signed = self.fields[name].is_signed
            columns[name] = column - (column >> (length - 1) << length) if signed else column
        return columns
