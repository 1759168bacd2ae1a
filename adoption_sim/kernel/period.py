"""A period, step by step, in the words of docs/model.md. Both engines follow this table.

Each function takes some physicians and one estimand. It runs for every estimand that has the
features named beside it. The engine sets the levers
before `act`, and adds what registries report to what is heard.
"""

from adoption_sim.kernel import choose, decide, habit, hear, learn, observe, record, treat

PERIOD = {
    "act": {
        habit.heed_mandates: ["habit"],
        choose.compare_with_best: ["rivals", "mandated"],
        choose.take_best: ["rivals", "mandated"],
    },
    "treat": {
        treat.treat_if_using: ["not trying"],
        treat.treat_or_try: ["trying", "not rivals"],
        treat.add_up_shares_tried: ["trying", "rivals"],
        treat.try_on_untreated: ["trying", "rivals"],
        treat.treat_the_rest: ["trying", "rivals"],
    },
    "observe": {
        observe.own_successes: ["binary"],
        observe.own_measurements: ["not binary"],
        observe.count_others: ["exposure", "not harm"],
        observe.others_successes: ["exposure", "binary"],
        observe.others_measurements: ["exposure", "not binary"],
    },
    "hear": {
        observe.wait_for_outcomes: ["delay"],
        hear.tell_colleagues: ["network", "not packed"],
        hear.hear_colleagues: ["network", "not packed"],
        hear.pack: ["network", "packed"],
        hear.tell_packed: ["network", "packed"],
        hear.hear_packed: ["network", "packed"],
    },
    "learn": {
        learn.add_evidence: ["not memory"],
        learn.fade_and_add_evidence: ["memory"],
    },
    "believe": {
        learn.form_posterior: [],
        learn.mix_with_prior: ["familiarity"],
        learn.allow_for_harm: ["harm"],
    },
    "decide": {
        decide.by_mean: ["mean_rule"],
        decide.by_beta_exceedance: ["not mean_rule", "binary"],
        decide.by_normal_exceedance: ["not mean_rule", "not binary"],
        habit.heed_conviction: ["habit"],
    },
    "choose": {
        choose.measure_margin: ["rivals"],
        habit.heed_margin: ["rivals", "habit"],
        choose.compare_with_best: ["rivals"],
        choose.take_best: ["rivals"],
    },
    "record": {
        record.count_physicians: ["not harm"],
        record.sum_harm_beliefs: ["harm"],
        record.add_to_totals: [],
        record.count_groups: ["groups"],
        record.compare_practices: ["practices"],
        record.trace_beliefs: ["traced"],
    },
}
NOT_IN_PERIOD_0 = ("treat", "observe", "hear")  # it has no patients
NOT_FOR_HARMS = ("act", "treat", "decide", "choose")  # these are done once for each treatment
# These share the physician's columns, so each waits until every treatment has got that far.
AFTER_ALL = {
    choose.compare_with_best,
    choose.take_best,
    treat.try_on_untreated,
    treat.treat_the_rest,
}
