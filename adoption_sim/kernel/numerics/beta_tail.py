"""P(Beta(a, b) > threshold): exactly, by SciPy, and a cheap screen that mostly spares that."""

from typing import Any

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address
from scipy.special import cython_special

from adoption_sim.kernel.numerics.jit import inlined

UNSURE = 2.0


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


@inlined
def beta_tail(a: float, b: float, threshold: float) -> float:
    if threshold <= 0 or threshold >= 1:
        return 1.0 if threshold <= 0 else 0.0
    if a <= 0 or b <= 0:  # a prior mean that has rounded to an end of the range
        return 0.0 if a <= 0 else 1.0
    return 1 - betainc(a, b, threshold, 0)


@inlined
def screen(a: Any, b: Any, threshold: Any, beyond: Any, z: Any, real: Any) -> Any:
    """1 or 0 if P(Beta(a, b) > threshold) is safely above or below Φ(z), or else UNSURE.

    `beyond` is 1 − threshold. All are of the type `real`: single precision is twice as fast, and
    double is less often unsure.

    Paulson's cube-root approximation gives the Beta's quantile, as odds, with a relative error
    well inside `margin` once both shapes reach `least`; tests check that densely against SciPy.
    A smaller shape is raised to `least`, which can only move the tail one way, so one of the two
    answers still holds.
    """
    one, square = real(1), z * z
    least = real(0.6) + real(0.5) * square
    big_a, big_b = max(a, least), max(b, least)
    va, vb = real(1 / 9) / big_a, real(1 / 9) / big_b
    ma, mb = one - va, one - vb
    spread = np.sqrt(va * mb * mb + vb * ma * ma - square * va * vb)
    top, bottom = ma * mb - z * spread, mb * mb - square * vb
    quantile = top * top * top * big_a * beyond
    asked = bottom * bottom * bottom * big_b * threshold
    rounding = real(1 + 200 * np.finfo(real).eps)
    margin = rounding + spread * ((va + vb) * (one + real(1.2) * abs(z) * square) + real(1e-4))
    usable = (abs(z) < real(6.2)) & (a + b < real(1e25))
    above = usable & (a >= least) & (quantile > asked * margin)
    under = usable & (b >= least) & (quantile * margin < asked)
    return one if above else real(0) if under else real(UNSURE)
