"""Four things that Numba has no words for, each a few machine instructions."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import from_dtype, types
from numba.extending import intrinsic

ROOM = 4096  # bytes, for a value that is kept at an address


def _call(typing: Any, address: Any, a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    """Call the C function at an address, with five integers."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [value.type for value in given[1:]])
        builder.call(builder.inttoptr(given[0], kind.as_pointer()), given[1:])
        return context.get_dummy_value()

    return types.none(*[types.int64] * 6), generate


def _columns(typing: Any, names: Any, block: Any, start: Any) -> Any:
    """`names(*block[:, start:])`, with a bare pointer for each row, which costs nothing unused."""
    count = len(names.instance_class._fields)
    named = types.NamedUniTuple(types.CPointer(block.dtype), count, names.instance_class)

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        array = context.make_array(block)(context, builder, given[1])
        width = builder.extract_value(array.shape, 1)
        places = (builder.add(builder.mul(width.type(n), width), given[2]) for n in range(count))
        return context.make_tuple(builder, named, [builder.gep(array.data, [p]) for p in places])

    return named(names, block, types.int64), generate


def pointer_to(kind: Any) -> Callable[[int], Any]:
    """A function that turns an address into a pointer to a value of this Numba type."""

    def pointer(typing: Any, address: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            assert context.get_abi_sizeof(context.get_data_type(kind)) <= ROOM
            return builder.inttoptr(given[0], context.get_value_type(signature.return_type))

        return types.CPointer(kind)(types.int64), generate

    return intrinsic(pointer)  # type: ignore[return-value]


def records_at(dtype: Any) -> Callable[[Any, Any], Any]:
    """A function of an array's address and an index, which gives that record."""
    kind = from_dtype(dtype)

    def record(typing: Any, address: Any, index: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            first = builder.inttoptr(given[0], context.get_value_type(kind))
            return builder.gep(first, [given[1]])

        return kind(types.int64, types.int64), generate

    return intrinsic(record)  # type: ignore[return-value]


call: Callable[..., None] = intrinsic(_call)  # type: ignore[assignment]
columns: Callable[..., Any] = intrinsic(_columns)  # type: ignore[assignment]
