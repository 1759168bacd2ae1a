"""The network panel's layout: where each physician is drawn, and which ties are."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from adoption_sim.app.recording import Recording

MOST_TIES = 3_000  # more would only darken the picture
GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
ASPECT = 2.0  # of the panel, roughly


@dataclass(frozen=True)
class Layout:
    places: np.ndarray  # [physician, (x, y)], within the unit square
    ties: np.ndarray  # [tie, end]
    caption: str


def layout_of(run: Recording) -> Layout:
    network, size, count = run.scenario.network, run.scenario.population.size, len(run.followed)
    no_ties = np.zeros((0, 2), int)
    if count < size or network.kind in ("none", "complete"):
        caption = {"none": "No network.", "complete": "Everyone hears everyone."}.get(
            network.kind, "Ties are not drawn."
        )
        if count < size:
            caption = f"A sample of {count:,} of the {size:,} physicians. {caption}"
        places = _grid(count)[_ranks(run.benefits[0].prior_means[run.followed])]
        return Layout(places, no_ties, f"{caption} Sceptics stand on the left.")
    if network.kind == "practices":
        caption = "Each cluster is a practice, whose members all hear one another."
        return Layout(_clusters(count, network.degree + 1), no_ties, caption)
    ties = _pairs(run)
    drawn = ties[np.random.default_rng(0).permutation(len(ties))[:MOST_TIES]]
    if network.kind == "scale_free":
        places, caption = _disc(count)[_ranks(-run.ties.audience)], "Hubs stand in the middle."
    elif network.kind == "wheel":
        places, caption = np.vstack([_ring(count - 1), [0.5, 0.5]]), "The hub stands in the middle."
    elif network.kind == "file":
        places = _spring_layout(count, drawn.tobytes())
        caption = "Colleagues stand near one another."
    else:
        places, caption = _ring(count), "Neighbours stand together on the ring."
    if len(drawn) < len(ties):
        caption += f" {len(drawn):,} of the {len(ties):,} ties are drawn."
    return Layout(places, drawn, caption)


def _pairs(run: Recording) -> np.ndarray:
    """Each tie once, whichever way it runs."""
    runs, size = run.ties.runs.astype(np.int64), len(run.followed)
    lengths = runs[:, 1] - runs[:, 0]
    speakers = np.arange(lengths.sum()) + np.repeat(runs[:, 1] - lengths.cumsum(), lengths)
    listeners = np.repeat(np.arange(size), run.ties.colleagues)
    tied = np.full((size, size), False)
    tied[np.minimum(speakers, listeners), np.maximum(speakers, listeners)] = True
    return np.argwhere(tied)


def _ranks(values: np.ndarray) -> np.ndarray:
    return np.argsort(np.argsort(values, kind="stable"))


def _grid(count: int) -> np.ndarray:
    """Column by column, from the left."""
    rows = math.ceil(math.sqrt(count / ASPECT))
    cells = np.column_stack(np.divmod(np.arange(count), rows))
    return (cells + 0.5) / (cells.max(axis=0) + 1)


def _disc(count: int) -> np.ndarray:
    """Evenly spread over a disc, on a spiral from the middle outwards."""
    turn = np.arange(count)
    spots = np.sqrt((turn + 0.5) / count) * np.exp(1j * GOLDEN_ANGLE * turn)
    return 0.5 + np.column_stack([spots.real, spots.imag]) / 2


def _ring(count: int) -> np.ndarray:
    """An oval of several concentric lanes, so that a thousand dots do not overlap."""
    lanes = math.ceil(math.sqrt(count / 21)) if count > 80 else 1
    rank, lane = np.divmod(np.arange(count), lanes)
    straight, bend = ASPECT - 1, 0.37 * np.pi  # lengths along the middle lane
    second_half, along = np.divmod(2 * (straight + bend) * rank / (rank[-1] + 1), straight + bend)
    angle = np.pi * np.maximum(along - straight, 0) / bend
    radius = 0.5 - 0.28 * lane / lanes
    x = np.minimum(along, straight) - straight / 2 + radius * np.sin(angle)
    side = 1 - 2 * second_half
    return 0.5 + np.column_stack([side * x / ASPECT, side * radius * np.cos(angle)])


def _clusters(count: int, members: int) -> np.ndarray:
    practice, index = np.divmod(np.arange(count), members)
    centres = _grid(practice[-1] + 1)
    return centres[practice] + 1.4 * centres[0] * (_disc(members)[index] - 0.5)


@lru_cache(maxsize=4)
def _spring_layout(count: int, ties: bytes) -> np.ndarray:
    """Cached, since it takes seconds. Physicians without ties go in a row below."""
    import networkx as nx

    graph = nx.Graph(np.frombuffer(ties, np.int64).reshape(-1, 2).tolist())
    untied = [index for index in range(count) if index not in graph]
    places = np.zeros((count, 2))
    places[untied, 0] = (np.arange(len(untied)) + 0.5) / len(untied)
    if graph:
        positions = np.array(list(nx.spring_layout(graph, seed=0, iterations=40).values()))
        for axis, values in enumerate(positions.T):
            # Mostly by rank, or a few outliers would squeeze everyone else into a corner.
            even = 0.7 * (_ranks(values) + 0.5) / len(values) + 0.3 * (values + 1) / 2
            places[list(graph), axis] = 0.08 + 0.92 * even if axis and untied else even
    return places
