"""SciPy's own special functions, callable from compiled code that can still be cached."""

from typing import Any

import llvmlite.binding
from numba import types
from numba.extending import get_cython_function_address
from scipy.special import cython_special


def _from_scipy(name: str, arguments: int) -> Any:
    """Link by symbol name: an address would change between runs and defeat Numba's cache."""
    signature = f'"double ({"double, " * arguments}int '
    exported = next(
        key
        for key, capsule in cython_special.__pyx_capi__.items()  # type: ignore[attr-defined]
        if key.removeprefix("__pyx_fuse_").lstrip("01_") == name and signature in repr(capsule)
    )
    symbol = f"adoption_sim_{name}"
    address = get_cython_function_address(cython_special.__name__, exported)
    llvmlite.binding.add_symbol(symbol, address)
    return types.ExternalFunction(symbol, types.float64(*[types.float64] * arguments, types.intc))


# Each takes a last argument of 0, which is Cython's.
betainc = _from_scipy("betainc", 3)
ndtri = _from_scipy("ndtri", 1)
