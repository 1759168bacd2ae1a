"""Fills Numba's cache with the end of a period, while another process compiles its start.

Numba compiles one function at a time, so this is how a first run can use a second core.
"""

from adoption_sim.kernel import decide, learn, loop, record

# Those that nearly every run needs, the last first.
USUAL = (
    record.count_reasons,
    record.trace_beliefs,
    record.add_to_totals,
    record.count_physicians,
    decide.by_beta_exceedance,
    learn.form_posterior,
    learn.add_evidence,
)

if __name__ == "__main__":
    for function in USUAL:
        loop.calling(function)
