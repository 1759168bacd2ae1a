"""The dashboard. Its runs, sliders, charts and captions are computed without Solara."""
