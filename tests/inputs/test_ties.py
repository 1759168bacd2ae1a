import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from adoption_sim import InputError
from adoption_sim.files import write_csv
from adoption_sim.inputs.ties import from_graph, read_ties


def pairs(ties):
    return [(ties.ids[a], ties.ids[b]) for a, b in zip(ties.source, ties.target, strict=True)]


@pytest.mark.parametrize("header", ["from,to", "Source,Target"])
def test_ties_are_kept_as_listed(tmp_path, header):
    (tmp_path / "a.csv").write_text(f"{header}\n007,7\nalone\n7,7\nNA,\n007,7\n")
    ties = read_ties(tmp_path / "a.csv")
    assert ties.ids == ("007", "7", "alone", "NA")
    assert pairs(ties) == [("007", "7"), ("7", "7"), ("007", "7")]
    assert ties.source.dtype == ties.target.dtype == np.int32


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("from,to\na,b\n\na,7\n8,b\n", "row 4: to is '7'"),
        ("from,to\na,b\nc,\n", "row 3: from is 'c'"),
        ("from,to\n,b\n", "row 2: from is blank"),
        ("from,to,Weight\na,b,2\n", "network.weight"),
        ("from,target\na,b\n", "from and to"),
    ],
)
def test_a_wrong_tie_is_refused(tmp_path, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_ties(tmp_path / "a.csv", known={"a", "b", "007"})


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-3, 6), st.integers(-3, 6))), st.lists(st.integers(-3, 8)))
def test_a_graph_reads_back_with_its_isolates_and_order(tmp_path_factory, edges, nodes):
    graph = nx.MultiDiGraph()
    graph.add_nodes_from(nodes)
    graph.add_edges_from(edges)
    graph.add_node("=last")
    path = tmp_path_factory.getbasetemp() / "ties.csv"
    write_csv(from_graph(graph).frame(), path)
    ties = read_ties(path)
    assert ties.ids == tuple(map(str, graph))
    assert pairs(ties) == [(str(a), str(b)) for a, b in graph.edges()]


def test_nodes_that_are_the_same_as_text_are_refused():
    with pytest.raises(InputError, match="'1'"):
        from_graph(nx.Graph([(1, "1")]))
