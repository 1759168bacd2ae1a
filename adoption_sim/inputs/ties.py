"""An edge list: a row for each tie between two physicians."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from adoption_sim.errors import InputError
from adoption_sim.inputs.table import Source, read_table

if TYPE_CHECKING:
    import networkx as nx
    import pandas as pd

ENDS = (("from", "to"), ("source", "target"))


@dataclass(frozen=True, eq=False)
class EdgeList:
    """Ties as listed, self-ties and repeats included. `source` and `target` index `ids`."""

    name: str
    ids: tuple[str, ...]
    source: np.ndarray
    target: np.ndarray

    def frame(self) -> pd.DataFrame:
        """A clean table, which reads back as this edge list, its ids in the same order."""
        import pandas as pd

        # Ids are read in order of first mention. Rows with a blank `to` name those whom the ties
        # do not: at the end if that keeps the order, or else everyone at the start.
        mentioned = pd.unique(np.column_stack([self.source, self.target]).ravel())
        in_order = np.array_equal(mentioned, np.arange(len(mentioned)))
        declared = np.arange(len(mentioned) if in_order else 0, len(self.ids))
        blocks = [(self.source, self.target), (declared, np.full(len(declared), len(self.ids)))]
        source, target = np.concatenate(blocks if in_order else blocks[::-1], axis=1)
        ids = pd.array([*self.ids, ""], dtype="string")
        return pd.DataFrame({"from": ids[source], "to": ids[target]})


def read_ties(source: Source, known: Collection[str] | None = None) -> EdgeList:
    """Read an edge list, whose ids must all be among `known` if that is given."""
    import pyarrow as pa
    import pyarrow.compute as pc

    table = read_table(source, (*ENDS[0], *ENDS[1], "weight"))
    ends = next((pair for pair in ENDS if all(end in table for end in pair)), None)
    if ends is None:
        raise InputError(f"{table.name} needs the columns from and to, or source and target.")
    if "weight" in table:
        raise InputError(
            f"{table.name} has a weight column, but all ties count the same. Remove the column, "
            "and set network.weight in the scenario."
        )
    table.refuse(table.blank(ends[0]), ends[0], "Name a physician, or delete the row.")

    tied = ~table.blank(ends[1])
    second = pc.if_else(pa.array(tied), table.cells[ends[1]], table.cells[ends[0]])
    row_by_row = np.arange(2 * len(table)).reshape(2, -1).T.ravel()
    named = pa.concat_arrays([table.cells[ends[0]], second]).take(row_by_row).dictionary_encode()
    pairs = named.indices.to_numpy().reshape(-1, 2)
    if known is not None:
        listed = pc.is_in(named.dictionary, pa.array(list(known), pa.string()))
        unknown = ~listed.to_numpy(zero_copy_only=False)[pairs]
        end = int(unknown.argmax()) % 2
        table.refuse(
            unknown[:, end],
            ends[end],
            "No physician in the population has that id. Ids are compared as typed, so 007 is "
            "not 7: correct it, or add that physician.",
        )
    ids = tuple(named.dictionary.to_numpy(zero_copy_only=False))
    return _edge_list(table.name, ids, pairs[tied])


def from_graph(graph: nx.Graph) -> EdgeList:
    """The ties of a networkx graph, whose nodes become ids. Attributes are not read."""
    ids = tuple(str(node) for node in graph)
    if not ids:
        raise InputError("The graph has no nodes. Add a node for each physician.")
    for name, nodes in Counter(ids).items():
        if nodes > 1 or not name or name != name.strip():
            raise InputError(
                f"The graph's node {name!r} cannot be an id. Give each node a name that is "
                "its own as text, with no space at either end."
            )
    index = {node: position for position, node in enumerate(graph)}
    ends = np.fromiter((index[node] for tie in graph.edges() for node in tie), np.int32)
    return _edge_list("graph", ids, ends.reshape(-1, 2))


def _edge_list(name: str, ids: tuple[str, ...], pairs: np.ndarray) -> EdgeList:
    ends = np.ascontiguousarray(pairs.T, np.int32)
    ends.flags.writeable = False
    return EdgeList(name, ids, ends[0], ends[1])
