"""The few machine operations that numba does not offer. LLVM lowers them for any processor."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import DTypeLike, NDArray

WIDTH = 8  #: Children in a node of a tree.
CACHE_LINE = 64  #: In bytes.

_INT = ir.IntType(32)
_INTS = ir.VectorType(_INT, WIDTH)
_LANES = ir.VectorType(ir.FloatType(), WIDTH)


def aligned_zeros(count: int, dtype: DTypeLike) -> NDArray[Any]:
    """Return `count` zeros that start at the start of a cache line."""
    size = count * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype)


def _splat(builder: Any, value: Any) -> Any:
    first = builder.insert_element(_LANES(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, _INTS(None))


@intrinsic
def boxes_hit(_: Any, boxes: Any, node: Any, x: Any, y: Any, z: Any, length: Any) -> Any:
    """Return a bit for each of the eight boxes in `boxes[node]` that a ray meets: the slab test.

    `boxes` is the address of (n, 6, 8) float32. `x`, `y` and `z` come from `search._slab`.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first_row = builder.mul(arguments[1], arguments[1].type(6))
        rows = builder.gep(builder.inttoptr(arguments[0], _LANES.as_pointer()), [first_row])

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

    return types.int64(types.int64, types.int64, x, y, z, types.float32), generate


def _packing_table(module: Any) -> Any:
    """Return a constant with a row for each set of lanes, which lists them first."""
    if "packing" not in module.globals:
        rows = [sorted(range(WIDTH), key=lambda i: ~bits >> i & 1) for bits in range(2**WIDTH)]
        row = ir.VectorType(ir.IntType(8), WIDTH)
        table = ir.ArrayType(row, len(rows))([row(lanes) for lanes in rows])
        cgutils.global_constant(module, "packing", table)
    return module.globals["packing"]


@intrinsic
def append_children(_: Any, children: Any, node: Any, hits: Any, nodes: Any, items: Any) -> Any:
    """Append the lanes `hits` of `children[node]` to two lists, and return their new lengths.

    Nodes go to one and items to the other, with no branch for the processor to guess wrongly.
    `children` is an address. Each list is an int32 array and a length, with WIDTH places free.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        row = builder.gep(builder.inttoptr(arguments[0], _INTS.as_pointer()), [arguments[1]])
        row = builder.load(row, align=4)
        is_item = builder.bitcast(builder.icmp_signed("<", row, _INTS(None)), ir.IntType(WIDTH))
        is_item = builder.zext(is_item, arguments[2].type)

        def append(argument: int, values: Any, lanes: Any) -> Any:
            array, length = cgutils.unpack_tuple(builder, arguments[argument])
            first = context.make_array(signature.args[argument][0])(context, builder, array).data
            bits = builder.and_(arguments[2], lanes)
            order = builder.load(builder.gep(_packing_table(builder.module), [_INT(0), bits]))
            order, packed = builder.zext(order, _INTS), _INTS(ir.Undefined)
            for i in map(_INT, range(WIDTH)):  # LLVM makes one permutation of this.
                value = builder.extract_element(values, builder.extract_element(order, i))
                packed = builder.insert_element(packed, value, i)
            end = builder.bitcast(builder.gep(first, [length]), _INTS.as_pointer())
            builder.store(packed, end, align=4)
            return builder.add(length, builder.ctpop(bits))

        items = builder.xor(row, _INTS([-1] * WIDTH))
        lengths = [append(3, row, builder.not_(is_item)), append(4, items, is_item)]
        return context.make_tuple(builder, signature.return_type, lengths)

    result = types.UniTuple(types.int64, 2)
    return result(types.int64, types.int64, types.int64, nodes, items), generate


@intrinsic
def fma(_: Any, a: Any, b: Any, c: Any) -> Any:
    """Return a * b + c, rounded once."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.fma(*arguments)

    return types.float64(types.float64, types.float64, types.float64), generate


@intrinsic
def prefetch_at(_: Any, address: Any, row: Any, size: Any) -> Any:
    """Start loading a row of the array at `address`. `size`, a row's bytes, must be a constant."""
    if not isinstance(size, types.IntegerLiteral):
        return None  # numba then tries again with the constant's value.
    length = size.literal_value
    # Rows that tile cache lines are taken to be aligned. Others may reach into one line more.
    straddling = [length - 1] if length % CACHE_LINE and CACHE_LINE % length else []

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        start = builder.mul(arguments[1], arguments[1].type(length))
        first = builder.gep(builder.inttoptr(arguments[0], cgutils.voidptr_t), [start])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT, _INT, _INT])
        hint = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        for offset in [*range(0, length, CACHE_LINE), *straddling]:
            # For reading, into every level, as data.
            builder.call(hint, [builder.gep(first, [_INT(offset)]), _INT(0), _INT(3), _INT(1)])
        return context.get_dummy_value()

    return types.none(types.int64, types.int64, size), generate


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
