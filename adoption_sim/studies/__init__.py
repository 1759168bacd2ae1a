"""Questions that take many runs, or none: elicitation, trial size, calibration, sensitivity."""
