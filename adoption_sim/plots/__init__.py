"""Figures. Each plot takes and returns matplotlib Axes."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from adoption_sim.plots.beliefs import plot_beliefs as plot_beliefs
    from adoption_sim.plots.beliefs import plot_familiarity as plot_familiarity
    from adoption_sim.plots.beliefs import plot_learning as plot_learning
    from adoption_sim.plots.beliefs import plot_update as plot_update
    from adoption_sim.plots.calibration import plot_fit as plot_fit
    from adoption_sim.plots.calibration import plot_fitted_settings as plot_fitted_settings
    from adoption_sim.plots.curves import plot_curve_panels as plot_curve_panels
    from adoption_sim.plots.curves import plot_curves as plot_curves
    from adoption_sim.plots.curves import plot_groups as plot_groups
    from adoption_sim.plots.curves import plot_practices as plot_practices
    from adoption_sim.plots.policies import plot_acceptability as plot_acceptability
    from adoption_sim.plots.policies import plot_comparison as plot_comparison
    from adoption_sim.plots.policies import plot_net_benefit as plot_net_benefit
    from adoption_sim.plots.sensitivity import plot_sensitivity as plot_sensitivity
    from adoption_sim.plots.sweep import plot_heat_map as plot_heat_map
    from adoption_sim.plots.sweep import plot_reasons as plot_reasons

# Matplotlib is slow to import, so each plot loads on first use.
_MODULES = {
    "beliefs": ("plot_beliefs", "plot_familiarity", "plot_learning", "plot_update"),
    "calibration": ("plot_fit", "plot_fitted_settings"),
    "curves": ("plot_curves", "plot_curve_panels", "plot_groups", "plot_practices"),
    "policies": ("plot_acceptability", "plot_comparison", "plot_net_benefit"),
    "sensitivity": ("plot_sensitivity",),
    "sweep": ("plot_heat_map", "plot_reasons"),
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names}
__all__ = [*_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
