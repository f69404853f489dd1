import pytest

import graphkit as gk
from tests.stores import both_ways, edges_of

FILES = {
    "people.csv": "personId:ID(Person),name,born:int,:LABEL\n1,Ann,1970,Actor\n2,Bo,,Actor\n3,Cy,1980,Actor\n",
    "films.csv": ":ID(Film){id-type:long};name;:IGNORE\n1;Up;x\n",
    "roles.csv": ":START_ID(Person),weight:float,:END_ID(Film),:TYPE\n1,2.5,1,ACTED_IN\n2,,1,ACTED_IN\n",
}
ROLES = both_ways({("Person:1", "Film:1"): 2.5, ("Person:2", "Film:1"): 1})


@pytest.fixture
def folder(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return tmp_path


def test_id_spaces_keep_equal_ids_apart(folder):
    assert edges_of(gk.read(folder / "roles.csv")) == ROLES


def test_a_folder_brings_lone_nodes_and_properties(folder):
    graph = gk.read(folder, node_attributes=["born"])
    assert edges_of(graph) == ROLES
    assert dict(zip(graph.ids, graph.node_attributes["born"], strict=True)) == {
        "Film:1": None,
        "Person:1": 1970,
        "Person:2": None,
        "Person:3": 1980,
    }
    assert gk.read(folder, key="name").ids == ("Up", "Ann", "Bo", "Cy")


def test_mistakes_are_named(folder):
    with pytest.raises(gk.InvalidInput, match="Give the folder"):
        gk.read(folder / "people.csv")
    (folder / "more.csv").write_text(":START_ID(Person),:END_ID(Film)\n9,1\n")
    with pytest.raises(gk.InvalidInput, match="'Person:9' is in 0 rows"):
        gk.read(folder)
    (folder / "more.csv").write_text("a,b\nc,d\n")
    with pytest.raises(gk.InvalidInput, match=r"more\.csv: a folder is read as"):
        gk.read(folder)


@pytest.mark.parametrize(
    ("nodes", "links", "edge"),
    [
        (":ID:int\n7\n8\n", ":START_ID:int,:END_ID:int\n007,8\n", (7, 8)),
        (":ID,:ID\na,11\na1,1\n", ":START_ID,:START_ID,:END_ID,:END_ID\na,11,a1,1\n", ("a|11", "a1|1")),
        ("x:ID(G),y:ID(G)\na,1\nb,2\n", ":START_ID(G),:TYPE,:END_ID(G)\na1,KNOWS,b2\n", ("a1", "b2")),
    ],
)
def test_typed_and_composite_ids(tmp_path, nodes, links, edge):
    (tmp_path / "nodes.csv").write_text(nodes)
    (tmp_path / "links.csv").write_text(links)
    assert edges_of(gk.read(tmp_path)) == edges_of(gk.read(tmp_path / "links.csv")) == both_ways({edge: 1})


def test_headers_in_files_of_their_own(folder):
    for name, text in FILES.items():
        header, *rows = text.splitlines(keepends=True)
        (folder / name).unlink()
        (folder / name.replace(".", "_header.")).write_text(header)
        for number, row in enumerate(rows):
            (folder / name.replace(".", f"-part{number}.")).write_text(row)
    assert edges_of(gk.read(folder)) == edges_of(gk.read(folder / "roles_header.csv")) == ROLES
    assert gk.read(folder).node_count == 4
    assert gk.read(folder / "roles-part0.csv").ids == ("Film:1", "Person:1")
