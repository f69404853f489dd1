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
