"""The compiled arithmetic of an MLP.

It is not left to BLAS for two reasons. BLAS rounds differently for different batch sizes, which would now and then
change a move. And most inputs and ReLU outputs are zero, so skipping them makes `champion-2`'s network twice as fast
as in NumPy, and its evaluations 1.6 times.
"""

from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

from ...common.compilation.jit import inline, kernel, summing_kernel

# A hidden layer is computed in blocks of rows and units, as large as fit in the processor's vector registers.
_BLOCK_UNITS = 64
_BLOCK_ROWS = 4 if binding.get_host_cpu_features().get("avx512f") else 1


def pack_layers(layers: Sequence[tuple[np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Return the parameters of torch-style layers in the order that `hidden_layers` reads them, and their shapes.

    Each block of units has a row for each input, and then one for its bias. The last block of a layer is padded with
    zeros. A shape is the number of inputs and the padded number of units.
    """
    blocks = [np.empty((0, _BLOCK_UNITS))]
    shapes = np.empty((len(layers), 2), np.int64)
    for depth, (weight, bias) in enumerate(layers):
        padded = np.pad(np.vstack([weight.T, bias]), ((0, 0), (0, -len(bias) % _BLOCK_UNITS)))
        blocks += np.hsplit(padded, padded.shape[1] // _BLOCK_UNITS)
        shapes[depth] = weight.shape[1], padded.shape[1]
    return np.vstack(blocks), shapes


@intrinsic
def _write_block(_context: Any, inputs: Any, weight: Any, bias: Any, active: Any, out: Any, corner: Any) -> Any:
    """Write one block of `out = max(inputs @ weight + bias, 0)`, summing over the `active` inputs alone.

    `corner` is the block's first row and unit in `out`, and `weight` and `bias` have only the block's units. This is
    written in LLVM's vector operations because a compiled loop stores its sums after every term, and takes twice as
    long. Numba's bounds checks do not cover it.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        kinds = dict(zip(("inputs", "weight", "bias", "active", "out"), signature.args, strict=False))
        arrays = {name: context.make_array(kinds[name])(context, builder, args[at]) for at, name in enumerate(kinds)}
        vector = ir.VectorType(ir.FloatType(), _BLOCK_UNITS)
        top, left = cgutils.unpack_tuple(builder, args[5])
        zeros = vector(None)
        first_lane = ir.VectorType(ir.IntType(32), _BLOCK_UNITS)(None)
        as_index = top.type

        def entry(name: str, *indices: Any) -> Any:
            return cgutils.get_item_pointer(context, builder, kinds[name], arrays[name], indices)

        def units(name: str, *row: Any) -> Any:
            return builder.bitcast(entry(name, *row, left if name == "out" else as_index(0)), vector.as_pointer())

        # A block that would reach past the last row repeats it.
        last = builder.sub(builder.extract_value(arrays["out"].shape, 0), as_index(1))
        rows = [builder.add(top, as_index(offset)) for offset in range(_BLOCK_ROWS)]
        rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
        sums = [cgutils.alloca_once_value(builder, builder.load(units("bias"), align=4)) for _ in rows]
        with cgutils.for_range(builder, arrays["active"].nitems) as loop:
            index = builder.zext(builder.load(entry("active", loop.index)), as_index)
            weights = builder.load(units("weight", index), align=4)
            for row, total in zip(rows, sums, strict=True):
                value = builder.insert_element(zeros, builder.load(entry("inputs", row, index)), as_index(0))
                term = builder.fmul(builder.shuffle_vector(value, value, first_lane), weights, flags=["contract"])
                builder.store(builder.fadd(builder.load(total), term, flags=["contract"]), total)
        for row, total in zip(rows, map(builder.load, sums), strict=True):
            relu = builder.select(builder.fcmp_ordered("<", total, zeros), zeros, total)
            builder.store(relu, units("out", row), align=4)

    fits = inputs.dtype == numba.float32 and weight == out == numba.float32[:, ::1] and bias == numba.float32[::1]
    return (numba.void(inputs, weight, bias, active, out, corner), generate) if fits else None


@inline
def _find_active(inputs: np.ndarray, top: int, width: int, active: np.ndarray) -> int:
    """List in `active` the inputs that are not zero in some row of a block, and count them."""
    for index in range(width):  # a loop of its own, so that it vectorises
        is_used = False
        for offset in range(_BLOCK_ROWS):
            is_used |= inputs[min(top + offset, len(inputs) - 1), index] != 0
        active[index] = is_used
    count = 0
    for index in range(width):
        flag = active[index]
        active[np.uint64(count)] = index  # unsigned, which spares the check for a negative index
        count += flag
    return count


@kernel
def hidden_layers(
    inputs: np.ndarray, parameters: np.ndarray, shapes: np.ndarray, active: np.ndarray, activations: np.ndarray
) -> None:
    """Run ReLU layers, as `pack_layers` gives their `parameters` and `shapes`. Layer n writes to `activations[n % 2]`.

    An input that is zero in all the rows of a block is skipped. Adding zero is exact, so no row affects another.
    """
    start = 0
    for depth in range(len(shapes)):
        width = shapes[depth, 0]
        units = shapes[depth, 1]
        out = activations[depth % 2]
        for top in range(0, len(inputs), _BLOCK_ROWS):
            count = _find_active(inputs, top, width, active)
            for left in range(0, units, _BLOCK_UNITS):
                block = parameters[start + left // _BLOCK_UNITS * (width + 1) :]
                _write_block(inputs, block[:width], block[width], active[:count], out, (top, left))
        inputs = out
        start += units // _BLOCK_UNITS * (width + 1)


@summing_kernel
def output_layer(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray, masks: np.ndarray, out: np.ndarray) -> None:
    """Write `inputs @ weight.T + bias`, and minus infinity where the mask is 0."""
    for row in range(len(inputs)):
        for action in range(len(bias)):
            total = np.float32(-np.inf)
            if masks[row, action]:
                total = bias[action]
                for index in range(weight.shape[1]):
                    total += inputs[row, index] * weight[action, index]
            out[row, action] = total
