"""One question a module. `python -m experiments` regenerates results/."""
