"""From a scenario to runs: who the physicians are, what happens to them, and in what order."""
