"""Changes of value handed to the FST library, without a Python call for each."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from chipsim.kernels.compiler import Array, kernel
from chipsim.kernels.vcd_text import put_bits

CHANGES, START_NS, END_NS = range(3)  # of `extent`


@intrinsic  # type: ignore[untyped-decorator]
def _call(_: Any, address: Any, arguments: Any) -> Any:
    """Call the void C function at an address, with integers. Addresses are integers too."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        passed = [builder.extract_value(values[1], n) for n in range(len(arguments))]
        function = ir.FunctionType(ir.VoidType(), [value.type for value in passed])
        builder.call(builder.inttoptr(values[0], function.as_pointer()), passed)

    return types.void(address, arguments), generate


@kernel
def emit_changes(
    times_ns: Array,
    ids: Array,
    values: Array,
    bits: Array,
    signed: Array,
    handles: Array,
    text: Array,
    writer: int,
    emit_time: int,
    emit_value: int,
    extent: Array,
) -> None:
    """Emit the changes that are later than `extent` ends, and bring it up to date.

    `emit_time` and `emit_value` are fstWriterEmitTimeChange and fstWriterEmitValueChange.
    """
    written_ns = extent[END_NS]
    for n in range(len(ids)):
        signal = ids[n]
        if times_ns[n] <= written_ns:
            continue
        if times_ns[n] != extent[END_NS]:
            _call(emit_time, (writer, times_ns[n]))
            extent[END_NS] = times_ns[n]
            if extent[START_NS] < 0:
                extent[START_NS] = times_ns[n]
        if bits[signal] == 0:
            _call(emit_value, (writer, handles[signal], values[n:].ctypes.data))
        else:
            for at in range(
                put_bits(text, 0, values[n], bits[signal], signed[signal], True), bits[signal]
            ):
                text[at] = text[0]  # FST spells an unknown value out in full
            _call(emit_value, (writer, handles[signal], text.ctypes.data))
        extent[CHANGES] += 1
