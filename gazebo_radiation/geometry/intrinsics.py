"""The few machine operations that numba does not offer. LLVM lowers them for any processor."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

WIDTH = 8  #: Children in a node of a tree.
CACHE_LINE = 64  #: In bytes.

_INT = ir.IntType(32)
_LANES = ir.VectorType(ir.FloatType(), WIDTH)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_LANES(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, WIDTH)(None))


@intrinsic
def boxes_hit(_: Any, boxes: Any, node: Any, x: Any, y: Any, z: Any, length: Any) -> Any:
    """Return a bit for each of the eight boxes in `boxes[node]` that a ray meets: the slab test.

    `boxes` is a C-contiguous (n, 6, 8) float32 array. `x`, `y` and `z` come from `tree._slab`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        first_row = builder.mul(arguments[1], arguments[1].type(6))
        rows = builder.gep(builder.bitcast(data, _LANES.as_pointer()), [first_row])

        def distance(row: Any, start: Any, inverse: Any) -> Any:
            planes = builder.load(builder.gep(rows, [row]), align=4)
            gaps = builder.fsub(planes, _splat(builder, start))
            return builder.fmul(gaps, _splat(builder, inverse))

        enter, leave = _LANES(None), _splat(builder, arguments[5])
        for slab in arguments[2:5]:
            near_row, far_row, near_start, far_start, inverse = cgutils.unpack_tuple(builder, slab)
            near = distance(near_row, near_start, inverse)
            far = distance(far_row, far_start, inverse)
            enter = builder.select(builder.fcmp_ordered(">", near, enter), near, enter)
            leave = builder.select(builder.fcmp_ordered("<", far, leave), far, leave)
        bits = builder.bitcast(builder.fcmp_ordered("<=", enter, leave), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(boxes, types.int64, x, y, z, types.float32), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """Return the position of the lowest set bit. `bits` must not be zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def prefetch(_: Any, array: Any, row: Any, size: Any) -> Any:
    """Start loading `array[row]` into the cache. `size`, its bytes, must be a constant."""
    if not isinstance(size, types.IntegerLiteral):
        return None  # numba then tries again with the constant's value.
    length = size.literal_value

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        start = builder.mul(arguments[1], arguments[1].type(length))
        first = builder.gep(builder.bitcast(data, cgutils.voidptr_t), [start])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for offset in [*range(0, length, CACHE_LINE), length - 1]:
            # For reading, into every level, as data.
            builder.call(hint, [builder.gep(first, [_INT(offset)]), _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.none(array, types.int64, size), generate


@intrinsic
def array_at(_: Any, address: Any, shape: Any, dtype: Any) -> Any:
    """Return a view of the C-contiguous array at an integer address, which someone else owns.

    `numba.carray` does the same, but is refused in functions that count no references.
    """
    result = types.Array(dtype.dtype, len(shape), "C")

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(result)(context, builder)
        sizes = cgutils.unpack_tuple(builder, arguments[1])
        strides = [context.get_constant(types.intp, result.dtype.bitwidth // 8)]
        for size in reversed(sizes[1:]):
            strides.insert(0, builder.mul(size, strides[0]))
        data = builder.inttoptr(arguments[0], view.data.type)
        context.populate_array(
            view, data=data, shape=sizes, strides=strides, itemsize=strides[-1], meminfo=None
        )
        return view._getvalue()

    return result(types.int64, types.UniTuple(types.intp, len(shape)), dtype), generate
