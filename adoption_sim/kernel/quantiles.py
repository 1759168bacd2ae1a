"""Reading a smooth curve off a table of it."""

import math

import numpy as np

from adoption_sim.kernel.jit import compiled, each


@compiled
def shares_from_logits(out: np.ndarray, scores: np.ndarray, logits: np.ndarray, end: float) -> None:
    """Cubic interpolation of `logits`, tabled evenly from -end to end. NaN beyond the table."""
    per_unit = (len(logits) - 1) / (2 * end)
    for i in each(0, len(scores)):
        place = (scores[i] + end) * per_unit
        k = int(place)
        if 1 <= k < len(logits) - 2:
            t = place - k
            inner = (t + 1) * (t - 2) * (logits[k] * (t - 1) - logits[k + 1] * t) / 2
            outer = t * (t - 1) * (logits[k + 2] * (t + 1) - logits[k - 1] * (t - 2)) / 6
            out[i] = 1 / (1 + math.exp(-inner - outer))
        else:
            out[i] = np.nan
