"""32 neurons at once: a vector type for kernels, with the usual operators.

numba's own vectoriser leaves a tick about eight times slower. The instructions here are portable
LLVM IR, with the same results on every processor. A scalar operand is spread over the lanes.
"""

import operator
from collections.abc import Callable
from functools import reduce
from typing import Any, TypeAlias, cast

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

from chipsim.kernels.compiler import Array

WIDTH = 32
Lanes: TypeAlias = Any
_Typing: TypeAlias = tuple[Any, Callable[..., Any]]
_I32 = ir.IntType(32)
_ELEMENTS = {
    types.boolean: ir.IntType(1),
    types.int32: _I32,
    types.float32: ir.FloatType(),
    types.float64: ir.DoubleType(),
}


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        self.vector = ir.VectorType(_ELEMENTS[element], WIDTH)
        super().__init__(f"Lanes({element})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        super().__init__(manager, lanes, lanes.vector)


register_model(_LanesType)(_LanesModel)
_MASK, _INT, _FLOAT, _DOUBLE = (_LanesType(element) for element in _ELEMENTS)


def _instruction(typing: Callable[..., _Typing]) -> Callable[..., Any]:
    return cast(Callable[..., Any], intrinsic(typing))


def _repeat(builder: Any, scalar: Any) -> Any:
    empty = ir.Constant(ir.VectorType(scalar.type, WIDTH), None)
    first = builder.insert_element(empty, scalar, _I32(0))
    return builder.shuffle_vector(first, first, ir.Constant(_INT.vector, None))


def _operands(context: Any, builder: Any, kind: _LanesType, given: Any, values: Any) -> list[Any]:
    return [
        value
        if type_ == kind
        else _repeat(builder, context.cast(builder, value, type_, kind.element))
        for type_, value in zip(given, values, strict=True)
    ]


def _kind_of(*given: Any) -> Any:
    return next((type_ for type_ in given if isinstance(type_, _LanesType)), None)


def _define(python: Any, on_floats: Any, on_integers: Any, result: Any = None) -> None:
    """Give lanes a binary operator, from the IR builder's calls for each kind of element."""

    def typing(_: Any, left: Any, right: Any) -> _Typing:
        kind = _kind_of(left, right)
        build = on_floats if kind in (_FLOAT, _DOUBLE) else on_integers

        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            return build(builder, *_operands(context, builder, kind, signature.args, args))

        return (result or kind)(left, right), emit

    apply = _instruction(typing)

    def choose(left, right):  # type: ignore[no-untyped-def]  # numba compares the annotations too
        return (lambda left, right: apply(left, right)) if _kind_of(left, right) else None

    overload(python, jit_options={"forceinline": True, "_nrt": False})(choose)


def _comparing(symbol: str) -> tuple[Any, Any]:
    return (
        lambda builder, left, right: builder.fcmp_ordered(symbol, left, right),
        lambda builder, left, right: builder.icmp_signed(symbol, left, right),
    )


_B = ir.IRBuilder
_define(operator.add, _B.fadd, _B.add)
_define(operator.sub, _B.fsub, _B.sub)
_define(operator.mul, _B.fmul, _B.mul)
_define(operator.truediv, _B.fdiv, None)
_define(operator.and_, None, _B.and_)
_define(operator.or_, None, _B.or_)
_define(operator.xor, None, _B.xor)
_define(operator.lshift, None, _B.shl)
_define(operator.rshift, None, _B.lshr)
_define(operator.lt, *_comparing("<"), result=_MASK)
_define(operator.gt, *_comparing(">"), result=_MASK)


def _row_pointer(context: Any, builder: Any, array_type: Any, array: Any, row: Any) -> Any:
    data = context.make_array(array_type)(context, builder, array).data
    stored = ir.VectorType(context.get_data_type(array_type.dtype), WIDTH)
    return builder.bitcast(
        builder.gep(data, [builder.mul(row, row.type(WIDTH))]), stored.as_pointer()
    )


@_instruction
def load(_: Any, array: Any, row: Any) -> _Typing:
    """Return one row of a contiguous array that is 32 wide: float32, or integers as int32."""
    kind = _FLOAT if array.dtype == types.float32 else _INT

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = builder.load(_row_pointer(context, builder, array, *args), align=1)
        return lanes if lanes.type == kind.vector else builder.sext(lanes, kind.vector)

    return kind(array, types.intp), emit


@_instruction
def store(_: Any, array: Any, row: Any, lanes: Any) -> _Typing:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _row_pointer(context, builder, array, *args[:2])
        stored = pointer.type.pointee
        builder.store(
            args[2] if args[2].type == stored else builder.trunc(args[2], stored), pointer, align=1
        )
        return context.get_dummy_value()

    return types.void(array, types.intp, lanes), emit


@_instruction
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> _Typing:
    kind = _kind_of(chosen, otherwise) or _INT

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(
            args[0], *_operands(context, builder, kind, signature.args[1:], args[1:])
        )

    return kind(mask, chosen, otherwise), emit


@_instruction
def limit(_: Any, lanes: Any, bound: Any) -> _Typing:
    """Return the lanes, or one float, kept from -bound to +bound."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if isinstance(lanes, _LanesType):
            value, high = _operands(context, builder, lanes, signature.args, args)
        else:
            value, high = args[0], context.cast(builder, args[1], bound, lanes)
        low = builder.neg(high) if lanes == _INT else builder.fneg(high)
        compare = builder.icmp_signed if lanes == _INT else builder.fcmp_ordered
        value = builder.select(compare("<", value, high), value, high)
        return builder.select(compare(">", value, low), value, low)

    return lanes(lanes, bound), emit


def _unary(
    result: Any, build: Callable[[Any, Any], Any], takes: Any = None
) -> Callable[[Any], Any]:
    def typing(_: Any, value: Any) -> _Typing:
        return result(takes or value), lambda context, builder, signature, args: build(
            builder, *args
        )

    return _instruction(typing)


def _call(builder: Any, name: str, lanes: Any) -> Any:
    signature = ir.FunctionType(lanes.type, [lanes.type])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), [lanes])


to_float = _unary(_FLOAT, lambda b, lanes: b.sitofp(lanes, _FLOAT.vector))
to_double = _unary(_DOUBLE, lambda b, lanes: b.sitofp(lanes, _DOUBLE.vector))
narrowed = _unary(_FLOAT, lambda b, lanes: b.fptrunc(lanes, _FLOAT.vector))
truncated = _unary(_INT, lambda b, lanes: b.fptosi(lanes, _INT.vector))
rounded = _unary(_INT, lambda b, lanes: b.fptosi(_call(b, "llvm.rint.v32f32", lanes), _INT.vector))
magnitude = _unary(_FLOAT, lambda b, lanes: _call(b, "llvm.fabs.v32f32", lanes))
ones_in = _unary(_INT, lambda b, lanes: _call(b, "llvm.ctpop.v32i32", lanes))
count_bits = _unary(types.uint32, lambda b, bits: b.ctpop(bits), takes=types.uint32)
lowest_bit = _unary(
    types.uint32, lambda b, bits: b.cttz(bits, cgutils.false_bit), takes=types.uint32
)
to_bits = _unary(types.uint32, lambda b, mask: b.bitcast(mask, _I32))
from_bits = _unary(_MASK, lambda b, bits: b.bitcast(bits, _MASK.vector), takes=types.uint32)


def _pair_sum(context: Any, builder: Any, signature: Any, args: Any, pair: Any) -> Any:
    """Emit two columns times two states, added: one instruction on most processors."""
    halves, wide = (ir.VectorType(ir.IntType(bits), 2 * WIDTH) for bits in (16, 32))
    columns = context.make_array(signature.args[0])(context, builder, args[0]).data
    columns = builder.gep(builder.bitcast(columns, halves.as_pointer()), [pair])
    states = _row_pointer(context, builder, signature.args[1], args[1], args[2])
    states = builder.load(builder.gep(builder.bitcast(states, _I32.as_pointer()), [pair]), align=1)
    terms = builder.mul(
        builder.sext(builder.load(columns, align=1), wide),
        builder.sext(builder.bitcast(_repeat(builder, states), halves), wide),
    )
    even, odd = (ir.Constant(_INT.vector, list(range(k, 2 * WIDTH, 2))) for k in (0, 1))
    return builder.add(*(builder.shuffle_vector(terms, terms, half) for half in (even, odd)))


@_instruction
def sum_pair(_: Any, paired: Any, states: Any, row: Any, pair: Any) -> _Typing:
    """Return the terms of `sum_tile` for j = 2 x pair and the next."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _pair_sum(context, builder, signature, args, args[3])

    return _INT(paired, states, types.intp, types.intp), emit


@_instruction
def sum_tile(_: Any, paired: Any, states: Any, row: Any) -> _Typing:
    """Return sum_j weight[i, j] * states[row, j] for each i, exactly, for one 32 x 32 tile.

    `paired[p, i]` holds weight[i, 2p] and weight[i, 2p + 1] as two 16-bit halves.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sums = [_pair_sum(context, builder, signature, args, _I32(p)) for p in range(WIDTH // 2)]
        # LLVM would turn a plain tree of additions into one long chain, and a tick waits for its
        # end. It cannot see that `zero` is zero, so four short chains survive.
        zero = _repeat(builder, builder.trunc(builder.lshr(args[2], args[2].type(32)), _I32))
        chains = [builder.xor(reduce(builder.add, sums[k::4]), zero) for k in range(4)]
        return reduce(builder.add, chains)

    return _INT(paired, states, types.intp), emit


def aligned_zeros(count: int, dtype: Any) -> Array:
    """Return zeroed records that start on a cache line, where lanes load twice as fast."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return np.frombuffer(memory.data, dtype, count, start)
