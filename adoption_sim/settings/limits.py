"""How large a job may be. Each is far above real use, and is checked before anything runs."""

PHYSICIANS = 100_000_000
PERIODS = 100_000
PATIENTS = 100_000  # a physician, a period
EXPOSURE = 1_000  # outcomes seen for each of those
REPLICATES = 10_000_000
CELLS = 100_000
GROUPS = 1_000
TREATMENTS = 20  # the first and its rivals
STRENGTH = 1e12  # patients' worth of prior
TRIAL_PATIENTS = 100_000_000
MAGNITUDE = 1e15  # any other number

ROWS = 50_000_000  # in any one table of results
HELD_PHYSICIANS = 20_000_000  # when a network or an action needs all of them in memory at once
TIES = 400_000_000  # physicians × degree, for generated networks that list their ties
DELAYED_OUTCOMES = 200_000_000  # physicians × the delays of a registry, or of all outcomes
MESA_PHYSICIANS = 2_000_000
TOO_MANY_AGENTS = (
    f"population.size: Mesa's limit here is {MESA_PHYSICIANS:,} agents. "
    "Use fewer, or the compiled engine."
)
WORKERS = 1_024
