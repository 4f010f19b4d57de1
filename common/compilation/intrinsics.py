"""Machine operations that Numba does not offer. LLVM lowers each to what the processor has."""

from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

_CACHE_LINE = 64
_ROWS_AHEAD = 4


@intrinsic
def count_bits(_context: Any, _bits: Any) -> Any:
    """Count the bits that are set in an int."""
    return numba.int64(numba.int64), lambda _context, builder, _signature, args: builder.ctpop(args[0])


@intrinsic
def lowest_bit(_context: Any, _bits: Any) -> Any:
    """Return the index of the lowest bit that is set."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], context.get_constant(numba.boolean, False))

    return numba.int64(numba.int64), generate


def bit_spreader(count: int) -> Any:
    """Build `spread(out, start, ones, minus_ones)`, which turns two bit sets into `count` numbers of an array.

    Bit i of `ones` writes 1 to `out[start + i]`, bit i of `minus_ones` writes -1, and neither writes 0. Where both are
    set, 1 wins. This takes a few vector stores, whereas the processor would mispredict the length of a loop over the
    set bits. `out` must be contiguous, and Numba's bounds checks do not cover it.
    """

    @intrinsic
    def spread(_context: Any, out: Any, _start: Any, _ones: Any, _minus_ones: Any) -> Any:
        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            data = context.make_array(out)(context, builder, args[0]).data
            width = min(count, 16)
            for offset in (*range(0, count - width, width), count - width):  # the last store overlaps the one before
                vector = ir.VectorType(context.get_data_type(out.dtype), width)
                values = vector([0] * width)
                for bits, value in ((args[3], -1), (args[2], 1)):
                    part = builder.trunc(builder.lshr(bits, ir.IntType(64)(offset)), ir.IntType(width))
                    flags = builder.bitcast(part, ir.VectorType(ir.IntType(1), width))
                    values = builder.select(flags, vector([value] * width), values)
                place = builder.gep(data, [builder.add(args[1], ir.IntType(64)(offset))])
                builder.store(values, builder.bitcast(place, vector.as_pointer()), align=1)

        return (numba.void(out, numba.int64, numba.int64, numba.int64), generate) if out.layout == "C" else None

    return spread


@intrinsic
def prefetch_ahead(_context: Any, tables: Any, _row: Any) -> Any:
    """Start loading the record a few rows on, so that large batches do not wait on memory. It never faults."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        size = tables.dtype.size
        word = ir.IntType(32)
        byte_pointer = ir.IntType(8).as_pointer()
        prefetch = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(ir.VoidType(), [byte_pointer, word, word, word]), "llvm.prefetch.p0"
        )
        data = builder.bitcast(context.make_array(tables)(context, builder, args[0]).data, byte_pointer)
        record = builder.gep(data, [builder.mul(args[1], ir.IntType(64)(size))])
        for offset in range(_ROWS_AHEAD * size, (_ROWS_AHEAD + 1) * size, _CACHE_LINE):
            builder.call(prefetch, [builder.gep(record, [ir.IntType(64)(offset)]), word(0), word(3), word(1)])

    return numba.void(tables, numba.int64), generate


@intrinsic
def stack_bytes(_context: Any) -> Any:
    """Return a pointer to 64 bytes of scratch space on the calling kernel's stack."""

    def generate(_context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        return cgutils.alloca_once(builder, ir.IntType(8), 64)

    return numba.types.CPointer(numba.uint8)(), generate
