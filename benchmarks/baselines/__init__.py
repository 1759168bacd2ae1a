"""What a capable modeller would write instead. They share no code with the package.

Each `run(cell, rng)` gives the mean shares adopted and using by period, or None for a scenario
that it does not cover. All of a cell's replicates go side by side in one array.
"""
