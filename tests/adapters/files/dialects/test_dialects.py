"""The formats of particular tools and fields, under their own suffix and under none."""

import gzip
import json

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from tests.mutations import assert_survives_damage
from tests.stores import both_ways, edges_of

HITS = [("a", "a", "0.0"), ("a", "b", "1e-50"), ("a", "b", "1e-05"), ("b", "a", "1e-40"), ("b", "c", "0.0")]
BLAST = "".join(f"{a}\t{b}\t71.5\t200\t20\t1\t1\t200\t1\t200\t{e}\t180\n" for a, b, e in HITS)
CUSTOM = "".join(f"{e}\t{b}\t{a}\t180\n" for a, b, e in HITS)
FIELDS = "# BLASTP 2.14.0+\n# Query: a\n# Fields: evalue, subject acc.ver, query acc.ver, bit score\n# 5 hits found\n"
SIMILAR = {("a", "b"): 50, ("b", "c"): 200}
BIOGRID = (
    "#BioGRID Interaction ID\tEntrez Gene Interactor A\tEntrez Gene Interactor B\tBioGRID ID Interactor A\t"
    "BioGRID ID Interactor B\tOfficial Symbol Interactor A\tOfficial Symbol Interactor B\tScore\tQualifications\n"
    '901\t-\t12\t1\t2\tCDC42\tGB\t0.5\t"open\n902\t12\t-\t2\t3\tGB\tCDC42\t-\t5" end\n'
)


def mitab(one, other, negative="false"):
    cells = [one, other, *"----", 'psi-mi:"MI:0018"(two hybrid)', *"-" * 7, "author:x|intact-miscore:0.5"]
    return "\t".join([*cells, *"-" * 20, negative]) + "\n"


MITAB = mitab("u:A|i:1", "u:B") + mitab("u:A", "u:C") + mitab("u:D", "-") + mitab("u:B", "u:C", "true")
PATH = {("a", "b"): 2, ("b", "c"): 1}
SAMPLES = {
    "hits.m8": (BLAST, SIMILAR, 3),
    "hits.csv": (BLAST.replace("\t", ","), SIMILAR, 3),
    "hits.m9": (FIELDS + CUSTOM, SIMILAR, 3),
    "named.tsv": ("evalue\tsseqid\tqseqid\tbitscore\n" + CUSTOM, SIMILAR, 3),
    "x.tab3": (BIOGRID, {(1, 2): 1, (2, 3): 1}, 3),
    "x.mitab": (MITAB, {("u:A", "u:B"): 1, ("u:A", "u:C"): 1}, 4),
    "blanks.sif": ("a pp b\na pp b\na pd b\nb pp c d\ne\n", PATH | {("b", "d"): 1}, 5),
    "tabs.sif": ("a 1\tpp\tb\t#c\n#c\tpp\tb\nlone one\n", {("a 1", "b"): 1, ("a 1", "#c"): 1, ("#c", "b"): 1}, 4),
    "x.edgelist": ("a b {'weight': np.float64(2.0), 'on': date(1, 2), 's': \"it's\"}\nb c {}\n", PATH, 3),
    "x.adjlist": ("1 2 3 4\n2 3\n3\n4\n5\n", {(1, 2): 1, (1, 3): 1, (1, 4): 1, (2, 3): 1}, 5),
    "x.lgl": ("# a\nb 2\n# b\nc\n# d\n", PATH, 4),
    "d3.json": (
        '{"nodes": [{"name": "a"}, {"name": "b"}, {"name": "c"}],\n'
        '"links": [{"source": 0, "target": 1, "value": 2}, {"source": 1, "target": 2, "value": 1}]}',
        PATH,
        3,
    ),
    "apoc.csv": (
        '"_id","_labels","weight","_start","_end","_type","weight"\n"1",":P","70",,,,\n"0",":P","80",,,,\n'
        '"2",":P","",,,,\n"3",":P","",,,,\n,,,"0","1","KNOWS","2"\n,,,"1","2","LIKES",""\n',
        {(0, 1): 2, (1, 2): 1},
        4,
    ),
}


@pytest.fixture
def read(tmp_path):
    def saved_and_read(text, name="data.txt", **options):
        content = text if isinstance(text, bytes) else text.encode()
        (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith(".gz") else content)
        return gk.read(tmp_path / name, **options)

    return saved_and_read


@pytest.mark.parametrize("name", SAMPLES)
def test_by_suffix_and_by_content(read, name):
    text, edges, node_count = SAMPLES[name]
    for graph in read(text, name), read(text), read("\ufeff" + text.replace("\n", "\r\n\r\n"), "data.gz"):
        assert edges_of(graph) == pytest.approx(both_ways(edges))
        assert graph.node_count == node_count


def test_options_on_a_blast_table(read):
    for options in ({"transform": "neg-log10"}, {"weight": "11", "transform": "neg-log10"}, {"weight": "evalue"}):
        assert edges_of(read(BLAST, **options)) == pytest.approx(both_ways(SIMILAR))
    assert set(read(BLAST, weight="bitscore").weights) == {180}
    assert set(read(BLAST, ceiling=10).weights) == {10}


def test_interactions_keep_symbols_and_scores(read):
    assert read(BIOGRID).node_attributes["name"] == ("CDC42", "GB", "CDC42")
    assert sorted(read(BIOGRID, weight="Score", missing_weight=3).weights) == [0.5, 0.5, 3, 3]
    graph = read(MITAB, weight="intact-miscore")
    assert set(graph.weights) == {0.5}
    assert graph.origin.notes["negative_interactions_dropped"] == 1
    assert graph.origin.notes["rows_without_partner_dropped"] == 1


@pytest.mark.parametrize("seed", range(4))
def test_what_networkx_writes(tmp_path, read, seed):
    graph = nx.gnm_random_graph(12, 14, seed=seed)
    graph = nx.relabel_nodes(graph, lambda node: [node, f"n{node}", f"#{node}", 11 - node][seed])
    nx.write_adjlist(graph, tmp_path / "plain")
    assert edges_of(gk.read(tmp_path / "plain")) == edges_of(gk.read(graph))
    for number, edge in enumerate(graph.edges.values(), 1):
        edge.update(weight=np.float64(number / 4), kind="a b")
    for write in nx.write_edgelist, nx.write_multiline_adjlist:
        write(graph, tmp_path / "weighted")
        assert edges_of(gk.read(tmp_path / "weighted")) == edges_of(gk.read(graph))
    document = {
        "nodes": [{"id": node} for node in graph],
        ["links", "edges"][seed % 2]: [{"source": a, "target": b, **own} for a, b, own in graph.edges(data=True)],
    }
    for each in document, nx.cytoscape_data(graph):
        assert edges_of(read(json.dumps(each))) == edges_of(gk.read(graph))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("// made by hand\nstrict digraph G {\na -> b\n}\n", "DOT"),
        ("nodedef>name VARCHAR\na\nb\nedgedef>node1,node2\na,b\n", "GDF"),
        ("DL n=2\nformat = edgelist1\ndata:\n1 2\n", "DL"),
        ("c roads\np sp 2 1\na 1 2 7\n", "DIMACS"),
        (FIELDS + CUSTOM.partition("\n")[2], "count 5 hits"),
        ("a\tb\t71.5\t200\t1e-50\t180\n", "number with the option weight"),
        ("a pp b 0.5\nb pp c 0.7\n", "no weights"),
        ("a\tpp\tb\nb pp c\n", "line 2"),
        (MITAB + "u:A\tu:E\t-", "cut short"),
        ("a b {'weight': 1}\nb c {'weight': 1}\nc d {'wei", "line 3"),
        ("(0, 0) (0, 1) {}\n", "two nodes"),
        ('{"nodes": [{"id": "a"}], "links": [{"source": "a", "target": "z"}]}', "'z'"),
    ],
)
def test_refusals_name_the_cause(read, text, cause):
    with pytest.raises(gk.InvalidInput, match=cause):
        read(text, "x.sif" if " pp " in text else "data.txt")


@pytest.mark.parametrize("text", ["dl n 1\nn c 2\n", "p q 1\nq r 1\n", "PAR1\tF2\t1\nF2\tF3\t1\n", "x pp 1\ny pp 2\n"])
def test_edge_lists_that_look_alike_stay_edge_lists(read, text):
    assert read(text).node_count == 3


@pytest.mark.parametrize("name", SAMPLES)
def test_damaged_files_raise_only_our_errors(read, name):
    assert_survives_damage(lambda content: read(content, name), SAMPLES[name][0], 40)


@pytest.mark.parametrize("cell", [1, 7])
def test_a_dense_labelled_matrix_is_no_blast_table(tmp_path, cell):
    names = [f"n{number}" for number in range(30)]
    rows = [",".join([name, *(str(cell * (name != other)) for other in names)]) for name in names]
    (tmp_path / "matrix.csv").write_text("\n".join([",".join(["", *names]), *rows]))
    graph = gk.read(tmp_path / "matrix.csv")
    assert (graph.edge_count, set(graph.weights)) == (435, {cell})
