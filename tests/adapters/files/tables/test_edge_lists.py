import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphkit as gk
from tests.stores import both_ways, edges_of

CLEAN = both_ways({("ann", "bob"): 1.5, ("bob", "cy"): 2, ("cy", "ann"): 0.25})
SAME = {
    "tabs": "ann\tbob\t1.5\nbob\tcy\t2\ncy\tann\t0.25\n",
    "blanks": "  ann   bob 1.5\nbob \t cy 2  \ncy ann .25",
    "commas": "ann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "padded commas": "ann , bob , 1.5\nbob, cy, 2\ncy, ann, 25e-2\n",
    "bars": "ann | bob | 1.5\nbob | cy | 2\ncy | ann | 0.25\n",
    "tab before the weight": "ann bob\t1.5\nbob cy\t2\ncy ann\t0.25\n",
    "crlf and a mark": "\ufeffann bob 1.5\r\nbob cy 2\r\ncy ann 0.25\r\n",
    "cr": "ann bob 1.5\rbob cy 2\rcy ann 0.25\r",
    "header": "SOURCE,Target,Weight\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "unknown header": "who\twhom\tweight\nann\tbob\t1.5\nbob\tcy\t2\ncy\tann\t0.25\n",
    "other order": "id,weight,to,from\n1,1.5,bob,ann\n2,2,cy,bob\n3,0.25,ann,cy\n",
    "index column": ",a,b,weight\n0,ann,bob,1.5\n1,bob,cy,2\n2,cy,ann,0.25\n",
    "decimal commas": "source;target;weight\nann;bob;1,5\nbob;cy;2\ncy;ann;0,25\n",
    "blanks and decimal commas": "ann bob 1,5\nbob cy 2,0\ncy ann 0,25\n",
    "quotes": '"source","target","weight"\n"ann","bob","1.5"\n"bob","cy",2\n"cy","ann",0.25\n',
    "note with a line break": 'from,to,weight,note\nann,bob,1.5,"a,\nb"\nbob,cy,2,\ncy,ann,0.25,x\n',
    "empty rows": "\n\nann,bob,1.5\n,,\n\nbob,cy,2\ncy,ann,0.25\n,,\n \n",
    "title": "Friends, 2024\n\nsource,target,weight\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "padded title": "Friends,,\n,,\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "title and blanks": "My three friends\nsource target weight\nann bob 1.5\nbob cy 2\ncy ann 0.25\n",
    "empty margins": ";ann;bob;1.5;\n;bob;cy;2;\n;cy;ann;0.25;\n",
    "comments": '# a "b\n% c, d\nann bob 1.5\n#bob ann 9\nbob cy 2\ncy ann 0.25\n',
    "commented header": "#node1\tnode2\tx\tcombined_score\nann\tbob\t7\t1.5\nbob\tcy\t7\t2\ncy\tann\t7\t0.25\n",
    "tabs on some lines": "ann\tbob\t1.5\nbob cy 2\ncy\tann\t0.25\n",
    "semicolons in a cell": "from,to,weight,tags\nann,bob,1.5,x\nbob,cy,2,x;y\ncy,ann,0.25,y;z\n",
    "strength": "a,b,Score\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "strength and a year": "from,to,year,value\nann,bob,1999,1.5\nbob,cy,2001,2\ncy,ann,2001,0.25\n",
    "compound strength": "from,to,bit score\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "marked header": "# exported\n#to,from,weight\nbob,ann,1.5\ncy,bob,2\nann,cy,0.25\n",
    "marked header and blanks": "# weight source target\n1.5 ann bob\n2 bob cy\n0.25 cy ann\n",
    "marked header of a cost": "# from to cost\nann bob 1.5\nbob cy 2\ncy ann 0.25\n",
    "title and marked header": "Friends, 2024\n#from,to,weight\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "joined marked headers": "#from,to,weight\nann,bob,1.5\n#from,to,weight\nbob,cy,2\ncy,ann,0.25\n",
    "header of two rows": "People,,Values\nfrom,to,weight\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "remarks": "ann bob 1.5 # met in 2020\nbob cy 2\ncy ann 0.25 # 3\n",
    "times": "ann bob 1.5 1217567877\nbob cy 2 1217567878\ncy ann 0.25 1217567879\n",
    "pandas without names": "0,1,2\nann,bob,1.5\nbob,cy,2\ncy,ann,0.25\n",
    "pandas with an index": ",0,1,2\n0,ann,bob,1.5\n1,bob,cy,2\n2,cy,ann,0.25\n",
    "pandas twice": ",Unnamed: 0,a,b,count\n0,0,ann,bob,1.5\n1,1,bob,cy,2\n2,2,cy,ann,0.25\n",
    "write.table": '"V1" "V2" "V3"\n"4" "ann" "bob" 1.5\n"7" "bob" "cy" 2\n"9" "cy" "ann" 0.25\n',
    "write.table, unquoted": "from\tto\tweight\n1\tann\tbob\t1.5\n2\tbob\tcy\t2\n3\tcy\tann\t0.25\n",
    "write.csv2": '"";"Var1";"Var2";"Freq"\n"1";"ann";"bob";1,5\n"2";"bob";"cy";2\n"3";"cy";"ann";0,25\n',
    "joined files": "from to weight\nann bob 1.5\nfrom to weight\nbob cy 2\ncy ann 0.25\n",
}


@pytest.mark.parametrize("text", SAME.values(), ids=SAME)
def test_files_as_people_save_them(read, text):
    assert edges_of(read(text)) == CLEAN


def test_gzip(read):
    packed = gzip.compress(SAME["tabs"].encode())
    assert edges_of(read(packed, "edges.tsv.gz")) == CLEAN
    with pytest.raises(gk.InvalidInput, match="line 3: the packed file is cut short"):
        read(packed[:-13], "edges.tsv.gz")


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("10 9\n9 -1\n", (-1, 9, 10)),
        ("1 007\n", ("007", "1")),
        ("0 3\n" * 9 + "3 03\n", ("0", "03", "3")),
        ("0 3\n" * 9 + "3 0x3\n", ("0", "0x3", "3")),
        ("0 3\n" * 9 + "3 -2\n", (-2, 0, 3)),
        ("1 2.0\n2 1e+05\n", (1, 2, 100000)),
        ("1.000000000000000000e+00 2.000000000000000000e+00\n", (1, 2)),
        ("from,to\n1.0,1.1\n1.1,1.10\n", ("1.0", "1.1", "1.10")),
        ("from,to\n2,a\n2.0,b\n", ("2", "a", "b")),
        ("from,to\n2,a\n2.0,b\nc,a\n", ("2", "2.0", "a", "b", "c")),
        ("from,to\nZoe\u0308,a\nb,Zo\xeb\n", ("Zo\xeb", "a", "b")),
        ("from,to\nZoe\u0308,a\n", ("Zoe\u0308", "a")),
        (f"1 {10**30}\n", (1, 10**30)),
        ("u v\n1 2\n2 3\n", (1, 2, 3)),
        ("protein1 protein2\nx y\n", ("x", "y")),
        ("node1 node2\nnode3 node4\n", ("node1", "node2", "node3", "node4")),
        ("start end\nend mid\n", ("end", "mid", "start")),
        ("New York,Boston\nBoston,Salem\n", ("Boston", "New York", "Salem")),
        ("from,to\n#a,b\nb,#c\n", ("#a", "#c", "b")),
        ("#a\t#b\nc\t#a\nd\tc\n#b\td\n", ("#a", "#b", "c", "d")),
        ("gi|1| gi|2|\n", ("gi|1|", "gi|2|")),
    ],
)
def test_ids(read, text, ids):
    assert read(text).ids == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("a b NA\nb c 1\nc d 1\n", r"line 1: edge \('a', 'b'\) has weight 'NA'"),
        ("# x\n\na b 1\nb c -3\n", "line 4: .* weight -3"),
        ("a,b\nb,c\nc\nc,d\n", "line 3: .*needs two nodes"),
        ("from,to,weight\na,b,1\nb,c,1,5\n", "line 3: .*more than the table's 3 cells"),
        ('a,b\nb,"c\nc,d\n', "line 2: a quote is never closed"),
        ("a b 1\nb c 1\nc d 1\nd e", "line 4: .*cut short"),
        ("a;b;1,234\nb;c;2\n", "line 1: .*option decimal"),
        ("p,q,r\n1,2,3\n", "'p', 'q', 'r'.*option ends"),
        ("boss,aide\nann,bob\nbob,cy\n", "line 1: .*option header"),
        ("a b\n".encode("utf-16"), "not UTF-8"),
    ],
)
def test_bad_and_ambiguous_files_name_the_cause(read, text, message):
    with pytest.raises(gk.InvalidInput, match=message):
        read(text)


def test_options_settle_what_is_ambiguous(read):
    assert read("boss,aide\nann,bob\nbob,cy\n", header=True).ids == ("ann", "bob", "cy")
    assert read("boss,aide\nann,bob\nbob,cy\n", header=False).node_count == 5
    assert read("a;b;1,234\n", decimal="comma").weights[0] == 1.234
    assert read("a;b;1,234\n", decimal="point").weights[0] == 1234
    assert read("a;b;1.234,5\n").weights[0] == read("a;b;1,234.5\n").weights[0] == 1234.5
    assert read("a,1 b,2\n", separator="blanks").ids == ("a,1", "b,2")
    assert read("a b 3 4\n", weight="4").weights[0] == 4


def test_the_summary_names_the_weight_column_or_those_unused(read):
    notes = read("from,to,year\na,b,3\n").origin.notes
    assert (notes["weight"], notes["unused_numeric_columns"]) == (None, ["year"])
    assert read("from,to,Weight\na,b,3\n").origin.notes["weight"] == "Weight"


def test_a_missing_file(tmp_path):
    with pytest.raises(gk.StoreError, match=r"nowhere\.csv: No such file"):
        gk.read(tmp_path / "nowhere.csv")


names = st.text(
    st.characters(categories=["L", "N", "P", "S"], include_characters=" ", exclude_characters="#%"),
    min_size=1,
    max_size=6,
).map(lambda text: f"n{text}n")


@given(st.dictionaries(st.tuples(names, names), st.floats(1e-9, 1e9), min_size=1), st.sampled_from(",;\t"))
def test_what_the_csv_module_writes_is_read_back(tmp_path, arcs, separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [("source", "target", "weight"), *((*arc, w) for arc, w in arcs.items())]
    )
    (tmp_path / "arcs.csv").write_bytes(text.getvalue().encode())
    assert edges_of(gk.read(tmp_path / "arcs.csv", directed=True)) == arcs


@pytest.mark.parametrize(
    ("name", "nodes", "edges"),
    [
        ("networks/email-Eu-core.txt", 1005, 16064),
        ("networks/citeseer.edges.tsv", 3327, 4552),
        ("networks/pubmed.edges.tsv", 19717, 44324),
        ("networks/facebook_combined.txt", 4039, 88234),
        ("networks/ca-AstroPh.edges.tsv", 18772, 198050),
        ("networks/yeast/krogan2006_extended.txt", 3672, 14317),
        ("networks/yeast/krogan_TAP_core.txt", 2708, 7123),
        ("networks/ca-CondMat.txt", 23133, 93439),
        ("networks/facebook-pages.edges.csv", 22470, 170823),
        ("networks/yeast/biogrid_physical.txt", 5640, 59748),
        ("networks/yeast/collins2007.txt", 1622, 9074),
        ("formats/ca-GrQc.txt", 5242, 14484),
        ("formats/foodweb-baydry.konect", 128, 2106),
        ("formats/511145.protein.physical.links.v12.0.txt.gz", 3043, 42658),
        ("formats/neo4j/roles.csv", 6, 9),
    ],
)
def test_published_files(data, name, nodes, edges):
    graph = gk.read(data / name)
    assert (graph.node_count, graph.edge_count) == (nodes, edges)


@pytest.mark.parametrize("separator", ",\t ")
@given(
    st.lists(
        st.sampled_from(
            [
                "a|b|1",
                "b|c|2",
                "c|a|3",
                '"d e"|a|1',
                "a|d|",
                "a|d",
                " b|d|5",
                "a||1",
                "# x|y|1",
                "#x|y|1",
                "",
                "||",
                "a|b|1|1",
                "from|to|weight",
                'a| "b"|2',
                "é |b|1",
                "a|b|x",
                'a|"b',
            ]
        ),
        max_size=6,
    )
)
def test_the_quick_parser_agrees_with_the_careful_one(read, separator, rows):
    def outcome():
        try:
            return edges_of(read("\n".join(["from|to|weight", *["p|q|1"] * 400, *rows]).replace("|", separator)))
        except gk.InvalidInput as error:
            return str(error)

    careful = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("graphkit_adapters.files.text._FIRST_BLOCK_LENGTH", 15 + 400 * 6 - 1)
        assert outcome() == careful


def test_a_long_file_with_many_names(read):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.integers(50_000, size=(300_000, 2)), columns=["source", "target"]).map("n{:x}".format)
    frame["weight"] = random.integers(1, 99, len(frame)) / 4
    ours, theirs = read(frame.to_csv(index=False)), gk.read(frame)
    assert ours.ids == theirs.ids
    assert (ours.adjacency != theirs.adjacency).nnz == 0
