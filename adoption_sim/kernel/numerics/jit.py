"""How kernel functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import llvmlite.binding
import numba
import numpy as np
from numba.extending import intrinsic, register_jitable

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]

# Most of the kernel allocates nothing. Without reference counts, threads never contend on them.
OPTIONS = {"error_model": "numpy", "_nrt": False}


def cached(function: Callable[..., Any], compiler: Any = numba.njit, **options: Any) -> Any:
    # Numba names its cache files after the function and watches only that function's file,
    # so without the digest an edit to a callee would leave old code running.
    function.__qualname__ += f"_{DIGEST}"
    try:
        return compiler(cache=True, **OPTIONS | options)(function)
    except RuntimeError:  # Numba found no folder to write in, so each process compiles anew
        return compiler(cache=False, **OPTIONS | options)(function)


compiled = partial(cached, nogil=True, no_cfunc_wrapper=True)
allocating = partial(compiled, _nrt=True)
# Compiled into its callers. From Python it stays a plain function, so a formula works on arrays.
inlined = register_jitable(forceinline=True, no_cfunc_wrapper=True, **OPTIONS)


def by_symbol(function: Callable[..., Any], signature: Any) -> tuple[Any, Callable[[], Any]]:
    """A large function that is compiled once, where Numba would do so again for every caller.

    Returns what they call, and what must be called before any of them is compiled or loaded.
    """
    symbol = f"adoption_sim_{function.__name__}_{DIGEST}"

    @cache
    def load() -> Any:
        made = cached(function, partial(numba.cfunc, signature))
        llvmlite.binding.add_symbol(symbol, made.address)
        return made

    return numba.types.ExternalFunction(symbol, signature), load


@inlined
def flag(condition: Any) -> float:
    """A truth as the state stores it. In a vector this is a mask, and a cast is far slower."""
    return 1.0 if condition else 0.0


# Between 2^52 and 2^53 a float's low bits are a whole number's. Not every vector unit can convert.
WHOLE = 2.0**52
WHOLE_BITS = int(np.float64(WHOLE).view(np.int64))


@inlined
def as_int(whole: float) -> int:
    return np.float64(whole + WHOLE).view(np.int64) - WHOLE_BITS  # type: ignore[return-value]


@inlined
def as_float(whole: Any) -> float:
    return np.int64(whole + WHOLE_BITS).view(np.float64) - WHOLE


def _each(typing: Any, start: Any, stop: Any) -> Any:
    """`range(start, stop)` for a loop that should vectorise.

    Its indexes are unsigned, so Numba skips the check for negative ones, and the calling function
    may use 512-bit vectors where the processor has them. Neither changes a result.
    """
    unsigned = numba.types.unsigned_range_state64_type(numba.uint64, numba.uint64)

    def generate(context: Any, builder: Any, signature: Any, ends: Any) -> Any:
        set.add(builder.function.attributes, '"prefer-vector-width"="512"')
        return context.get_function(range, unsigned)(builder, ends)

    return unsigned, generate


each: Callable[[Any, Any], range] = intrinsic(_each)  # type: ignore[assignment]
