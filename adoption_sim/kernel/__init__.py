"""The compiled core: what physicians do in a period, on arrays. It knows nothing of scenarios."""
