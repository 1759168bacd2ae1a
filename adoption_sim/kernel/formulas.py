"""The model's definitions, each stated once. They take numbers, or from Python arrays too."""

from typing import Any

from adoption_sim.kernel.numerics.jit import inlined

TIE = 1e-9  # a statistic this close to its bar does not convince


@inlined
def posterior_mean(mean: Any, strength: Any, count: Any, total: Any) -> Any:
    """(strength · mean + total) / (strength + count), exactly the prior's with no evidence."""
    return mean + (total - count * mean) / (strength + count)


@inlined
def posterior_shapes(mean: Any, strength: Any, count: Any, total: Any) -> tuple[Any, Any]:
    """The posterior Beta's alpha and beta."""
    return strength * mean + total, strength * (1 - mean) + (count - total)


@inlined
def effective_threshold(threshold: Any, conformity: Any, colleagues_using: Any, harm: Any) -> Any:
    """The threshold, less the pull of colleagues who use the treatment, plus that of its harm."""
    return threshold - conformity * colleagues_using + harm


@inlined
def harm_allowance(weight: Any, believed_rate: Any, standard_rate: Any) -> Any:
    """What a harm adds to a treatment's threshold."""
    return weight * (believed_rate - standard_rate)


@inlined
def bar_to_pass(bar: Any, inertia: Any = 0.0, convinced: Any = 0.0) -> Any:
    """The bar is the threshold or, under the exceedance rule, the confidence."""
    return bar - inertia * convinced + TIE


@inlined
def is_convinced(statistic: Any, bar: Any, inertia: Any = 0.0, convinced: Any = 0.0) -> Any:
    """By a mean or an exceedance probability. Inertia lowers the bar for the already convinced."""
    return statistic > bar_to_pass(bar, inertia, convinced)


@inlined
def is_using(convinced: Any, mandate: Any) -> Any:
    return convinced + mandate > 0
