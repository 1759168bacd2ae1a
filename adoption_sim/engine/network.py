"""The scenario's network, for a batch of replicates. Random graphs are drawn afresh in each."""

from functools import lru_cache

import numpy as np

from adoption_sim.engine.roster import in_id_order
from adoption_sim.kernel.numerics import graphs as ties
from adoption_sim.kernel.numerics.random import branches, shuffle, stream_id
from adoption_sim.scenario import Scenario
from adoption_sim.settings.tables import EdgeList, Panel


def build_ties(scenario: Scenario, run_keys: np.ndarray) -> ties.Ties:
    network, size, replicates = scenario.network, scenario.population.size, len(run_keys)
    if network.kind == "none":
        return ties.no_ties()
    if network.kind in ("complete", "practices"):
        members = size if network.kind == "complete" else network.degree + 1
        return ties.practices(replicates, size, members)
    if network.kind == "wheel":
        rim = np.arange(size - 1, dtype=np.int32)  # the last physician is the hub
        others = np.append(np.roll(rim, 1), np.full_like(rim, size - 1))
        return ties.from_pairs(np.tile(rim, 2)[None], others[None], replicates, size, True)
    if network.file is not None:
        source, target = _as_indexes(network.file, scenario.population.file)
        speakers, listeners = (target, source) if network.reverse else (source, target)
        mutual = not network.file.one_way(network.directed)
        return ties.from_pairs(speakers, listeners, replicates, size, mutual)

    keys = branches(run_keys + stream_id("network"), range(1)).reshape(-1)
    others = np.empty((replicates, size, network.degree // 2), np.int32)
    labels = np.tile(np.arange(size), (replicates, 1))
    if network.kind == "scale_free":
        ties.scale_free(others, keys)
        # The oldest nodes are the hubs, and they must not be the first rows of a file.
        shuffle(labels, run_keys, stream_id("hubs"), size)
        others = np.take_along_axis(labels.astype(np.int32), others.reshape(replicates, -1), axis=1)
    else:
        rewire = network.rewire if network.kind == "small_world" else 0.0
        ties.small_world(others, keys, np.ravel(rewire) * np.ones(replicates))
    owners = np.repeat(labels.astype(np.int32), network.degree // 2, axis=1)
    return ties.from_pairs(owners, others.reshape(owners.shape), replicates, size, True)


@lru_cache(maxsize=8)
def _as_indexes(edges: EdgeList, panel: Panel | None) -> tuple[np.ndarray, np.ndarray]:
    ids = (panel or edges).ids
    index_of = {ids[place]: index for index, place in enumerate(in_id_order(ids))}
    indexes = np.array([index_of[name] for name in edges.ids], np.int32)
    return indexes[edges.source][None], indexes[edges.target][None]
