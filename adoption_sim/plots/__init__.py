"""Figures. Each plot takes and returns matplotlib Axes."""
