"""Marks for a missing node never become a node, and years never become weights."""

import networkx as nx
import pytest

import graphkit as gk
from tests.stores import both_ways, edges_of

HITS = "a\tb\t71.5\t200\t20\t1\t1\t200\t1\t200\t1e-50\t180\nb\tc\t71.5\t200\t20\t1\t1\t200\t1\t200\t1e-10\t90\n"


def saved(folder, text):
    path = folder / "edges.txt"
    path.write_text(text)
    return path


@pytest.mark.parametrize("filler", ["-1", "*"])
@pytest.mark.parametrize("count", [1, 500])
def test_queries_without_a_hit_are_lone_nodes(tmp_path, filler, count):
    unaligned = "".join(f"u{query}\t*" + f"\t{filler}" * 10 + "\n" for query in range(count))
    graph = gk.read(saved(tmp_path, unaligned + HITS))
    assert edges_of(graph) == both_ways({("a", "b"): 50, ("b", "c"): 10})
    result = gk.connectivity(graph)
    assert result.summary()["input"]["queries_without_hits"] == count
    gk.write(result, tmp_path / "hits.graphml")
    exported = nx.read_graphml(tmp_path / "hits.graphml")
    assert set(exported) == set(graph.ids) == {*"abc", *(f"u{query}" for query in range(count))}
    assert float(exported.edges["b", "c"]["bitscore"]) == 90


def test_three_columns_of_a_search_get_no_hub(tmp_path):
    graph = gk.read(saved(tmp_path, "a\tb\t1e-50\nu\t*\t0\nv\t*\t0\n"), transform="neg-log10")
    assert edges_of(graph) == both_ways({("a", "b"): 50})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('"","from","to"\n"1","a","b"\n"2","b",NA\n"3","c",NA\n', "line 3: .*lacks a node"),
        ("From,To\na,b\n#N/A,c\nb,#N/A\n", "line 3: .*lacks a node"),
        ("a,b,2019\nb,c,2020\nc,a,1998\n", "seems to hold times"),
    ],
)
def test_refused(tmp_path, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        gk.read(saved(tmp_path, text))


@pytest.mark.parametrize("row", ["ZA,NA", '"ZA","NA"', '"Congo, Rep.",NA'])
def test_namibia_is_a_node(tmp_path, row):
    assert "NA" in gk.read(saved(tmp_path, f"from,to\n{row}\n")).ids


def test_a_search_without_any_hit_has_only_lone_nodes(tmp_path):
    graph = gk.read(saved(tmp_path, "".join(f"{query}\t*" + "\t-1" * 10 + "\n" for query in "uv")))
    assert list(graph.ids) == ["u", "v"]
    assert not edges_of(graph)
