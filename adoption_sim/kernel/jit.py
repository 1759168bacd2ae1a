"""How kernel functions are compiled and cached."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
DIGEST = hashlib.sha256(_SOURCES).hexdigest()[:12]


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def decorate(function: Callable[..., Any]) -> Any:
        # Numba names its cache files after the function and watches only that function's file,
        # so without the digest an edit to a callee would leave old code running.
        function.__qualname__ += f"_{DIGEST}"
        return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)

    return decorate


# Most of the kernel allocates nothing. Without reference counts, threads never contend on them.
compiled = _compiler(_nrt=False, no_cfunc_wrapper=True)
inlined = _compiler(_nrt=False, no_cfunc_wrapper=True, forceinline=True)
allocating = _compiler(_nrt=True, no_cfunc_wrapper=True)


@inlined
def each(start: int, stop: int) -> range:
    """Unsigned indexes: Numba then skips the check for negative ones, and loops vectorise."""
    return range(np.uint64(start), np.uint64(stop))
