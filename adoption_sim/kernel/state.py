"""What is known about each physician, and where it is kept.

An estimand is one outcome of one treatment: the thing that a belief is about. Each has a `State`.
All of them share the physician's columns, and a treatment's benefit and harm share its use. A
column has a number for each physician of each replicate, with 1 or 0 for yes or no.
"""

from typing import Any, NamedTuple

import numpy as np

from adoption_sim.kernel.numerics.binomial import MOST_DRAWS, blank_bookmarks
from adoption_sim.kernel.numerics.graphs import Ties

Column = Any  # an array in Python, and a pointer in compiled code

# Physicians are stepped and summed this many at a time, which fits the fastest cache. Tiles start
# with each replicate and are added in order, so no division of the work changes a digit.
TILE = MOST_DRAWS


class PhysicianColumns(NamedTuple):
    """Whatever the treatment."""

    patients: Column
    confidence: Column
    habit: Column
    carries_on: Column  # habit holds them this period
    # Only with rivals: what one treatment's turn at a step leaves for the next one's.
    choice: Column  # the number of the best treatment so far, or -1
    best_score: Column
    untreated: Column  # own patients who have been given none yet
    share_left: Column


class UseColumns(NamedTuple):
    """For one treatment."""

    threshold: Column
    trial_share: Column
    exposure: Column
    mandate: Column  # 1: must use it; -1: must give it to no one; 0: free
    treated: Column  # own patients who got it this period
    seen: Column  # patients seen this period whose treatment someone else started
    colleagues_using: Column  # the share of them who used it last period
    harm_allowance: Column  # what the belief about its harm adds to the threshold
    convinced: Column
    heeded_conviction: Column  # with habit, these two lag behind `convinced` and `mandate`
    heeded_mandate: Column
    using: Column
    tried: Column
    has_seen: Column
    adopted_at: Column  # infinite until then
    # Only with rivals.
    margin: Column  # the mean belief less the threshold
    heeded_margin: Column
    chosen: Column  # these two take the place of the conviction and the mandate
    banned: Column
    share_tried: Column


class BeliefColumns(NamedTuple):
    """For one estimand. Evidence is a count of patients, and the total of their outcomes."""

    response: Column  # the true mean outcome of a treated patient
    prior_mean: Column
    prior_strength: Column
    # This period's evidence, by where it comes from.
    outcome: Column  # the total for `treated`
    seen_outcome: Column
    first_hand_count: Column  # treated and seen together, and after any delay
    first_hand_total: Column
    colleagues_count: Column  # unweighted
    colleagues_total: Column
    published_count: Column  # weighted
    published_total: Column
    # All that is remembered, weighted, and what the physician makes of it.
    count: Column
    total: Column
    familiarity: Column
    belief_mean: Column
    # For the exceedance rule: answers that are slow to compute, each kept with its question.
    last_bar: Column
    last_bar_score: Column
    last_prior_threshold: Column
    last_prior_exceedance: Column
    last_alpha: Column
    last_beta: Column
    last_threshold: Column
    last_exceedance: Column
    # Only with memory: `count` and `total` by source, and the evidence that is waiting out the lag.
    remembered_own_count: Column
    remembered_own_total: Column
    remembered_peers_count: Column
    remembered_peers_total: Column
    remembered_published_count: Column
    remembered_published_total: Column
    waiting_own_count: Column
    waiting_own_total: Column
    waiting_peers_count: Column
    waiting_peers_total: Column
    waiting_published_count: Column
    waiting_published_total: Column


class ScratchColumns(NamedTuple):
    """A thread's working space for one tile. Nothing in it outlasts a function."""

    draw: Column
    share_treated: Column
    tried_on: Column
    admitted: Column
    bar: Column
    verdict: Column
    partial_sum: Column
    partial_squares: Column


class ScreenColumns(NamedTuple):
    """The same in single precision, for the screen of numerics/beta_tail.py."""

    alpha: Column
    beta: Column
    threshold: Column
    beyond: Column
    score: Column
    verdict: Column


def _record(kind: str, *names: str) -> list[tuple[str, str]]:
    return [(name, kind) for name in names]


# Shared by the physicians of a replicate. A name that is a scenario's setting is filled from it.
SETTINGS = np.dtype(
    _record("f8", "inertia", "give_up", "weight", "conformity", "lag", "standard")
    + _record("f8", "harm_weight")
    + _record("f8", "outcome_sd")  # of one patient's outcome under standard care
    + _record("f8", "centre")  # beliefs are summed as distances from this, to keep their digits
    + _record("f8", "keep_own", "keep_peers", "keep_published")  # shares that outlast a period
)
# Shared by every replicate. These choose the functions of a period: see period.py.
FEATURES = np.dtype(
    _record("i8", "replicate_size", "practice_size")
    + _record("i8", "treatment", "launch")  # the number of the estimand's, and its first period
    + _record("u8", "stream")  # sets the estimand's random numbers apart from the others'
    + _record("?", "harm", "delay", "rivals")
    + _record("?", "mandated")  # some physician has been, at some time
    + _record("?", "binary", "mean_rule", "reversible", "trying", "exposure", "network")
    + _record("?", "memory", "familiarity", "habit", "groups", "practices", "traced")
    + _record("?", "published")  # something has been, at some time
    + _record("?", "packed")  # what colleagues say fits in one integer
    + _record("?", "failed"),  # an exceedance probability could not be computed
    align=True,
)

# Places along the last axis of the records. The first COUNTS are kept for groups too.
N_ADOPTED, N_USING, N_TRIED, N_TREATED, N_PATIENTS, BELIEF_SUM, BELIEF_SQUARES = range(7)
COUNTS, SUMS = 5, 7
PRACTICES = ("using_sd", "using_sd_by_chance", "none_using", "all_using")
REASONS = ("never_tried", "too_little_evidence", "evidence_against")
TRACE = (
    *("prior_mean", "prior_strength", "count", "total", "belief_mean"),
    *("familiarity", "threshold", "confidence", "adopted", "using"),
)


class Records(NamedTuple):
    """A segment is one replicate's part of a tile, since small replicates share a tile."""

    rows: np.ndarray  # [segment]: the row of `totals` that it is added to
    sums: np.ndarray  # [segment, SUMS], for the current period
    totals: np.ndarray  # [row, period, SUMS]
    groups: np.ndarray  # [replicate, period, group, COUNTS]
    practices: np.ndarray  # [replicate, period, PRACTICES]
    reasons: np.ndarray  # [replicate, REASONS]
    trace: np.ndarray  # [TRACE, physician, period], for the first few


class State(NamedTuple):
    """Of one estimand. Physicians are the last axis, one replicate after another."""

    physician: np.ndarray  # [PhysicianColumns, physician]
    use: np.ndarray  # [UseColumns, physician]
    belief: np.ndarray  # [BeliefColumns, physician]
    pending: np.ndarray  # [period of the delay, (count, total), physician]
    keys: np.ndarray  # [physician]: of their random numbers
    group: np.ndarray  # [physician], if there are groups
    settings: np.ndarray  # [replicate] of SETTINGS
    features: np.ndarray  # [1] of FEATURES
    familiarity: np.ndarray  # [row, (remembered patients, χ)]
    ties: Ties
    told: np.ndarray  # [(running count, total, users; packed word), physician]: see hear.py
    records: Records
    scratch: np.ndarray  # [ScratchColumns, TILE]. Each thread has its own of these four.
    screen: np.ndarray  # [ScreenColumns, TILE]
    heard: np.ndarray  # see hear.py
    bookmarks: np.ndarray


class Tile(NamedTuple):
    """What a step works on: some physicians, numbered from 0, and one estimand of one treatment."""

    period: int
    size: int
    start: int  # the first physician's place in `state`
    replicate: int  # the first physician's
    keys: np.ndarray
    physician: PhysicianColumns
    use: UseColumns
    belief: BeliefColumns
    scratch: ScratchColumns
    settings: Any
    features: Any
    state: State


def workspace() -> dict[str, Any]:
    return {
        "scratch": _block(ScratchColumns, TILE),
        "screen": np.zeros((len(ScreenColumns._fields), TILE), np.float32),
        "heard": np.zeros(8 * TILE + 1, np.uint64),
        "bookmarks": blank_bookmarks(2),
    }


def blank_state(
    keys: np.ndarray,
    periods: int,
    ties: Ties,
    features: np.ndarray,
    groups: int = 0,
    traced: int = 0,
    by_segment: bool = False,
    delay: int = 0,
    physician: np.ndarray | None = None,
    use: np.ndarray | None = None,
) -> State:
    """For keys [replicate, physician]. `by_segment` keeps each segment's totals apart.

    `physician` and `use` are another estimand's, to be shared.
    """
    rivals = features["rivals"][0]
    unused = "last_bar" if features["mean_rule"][0] else "remembered_own_count"
    (replicates, size), network = keys.shape, features["network"][0]
    segments = -(-size // TILE)
    rows = np.arange(replicates * segments) // (1 if by_segment else segments)
    records = Records(
        rows=rows,
        sums=np.zeros((len(rows), SUMS)),
        totals=np.zeros((rows[-1] + 1, periods + 1, SUMS)),
        groups=np.zeros((replicates, periods + 1, groups, COUNTS)),
        practices=np.zeros((replicates, periods + 1, len(PRACTICES) * features["practices"][0])),
        reasons=np.zeros((replicates, len(REASONS))),
        trace=np.zeros((len(TRACE), min(traced, size), periods + 1)),
    )
    return State(
        physician=_block(PhysicianColumns, keys.size, None if rivals else "choice")
        if physician is None
        else physician,
        use=_block(UseColumns, keys.size, None if rivals else "margin") if use is None else use,
        belief=_block(BeliefColumns, keys.size, None if features["memory"][0] else unused),
        pending=np.zeros((min(delay, periods), 2, keys.size)),
        keys=keys.reshape(-1),
        group=np.zeros(keys.size if groups else 0, np.int64),
        settings=np.zeros(replicates, SETTINGS),
        features=features,
        familiarity=np.zeros((0, 2)),
        ties=ties,
        told=np.zeros((4, keys.size + replicates if network else 0)),
        records=records,
        scratch=np.zeros((0, 0)),
        screen=np.zeros((0, 0), np.float32),
        heard=np.zeros(0, np.uint64),
        bookmarks=blank_bookmarks(0),
    )


def _block(names: Any, physicians: int, before: str | None = None) -> np.ndarray:
    """Zeros for the columns `before` that one, or for all.

    Each starts on a cache line, and they do not compete for the same cache sets.
    """
    count = names._fields.index(before) if before else len(names._fields)
    width = -(-physicians // 8) * 8
    if physicians > 4 * TILE:
        width += (TILE + 8 - width) % 512
    raw = np.zeros(count * width + 8)
    start = -raw.ctypes.data % 64 // 8
    return raw[start : start - 8].reshape(-1, width)
