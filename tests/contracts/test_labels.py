"""Labels survive a write to any store, whatever their size, and new groups never take numbers that others hold."""

import copy
import pickle

import meshio
import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.model.numbering import Numbering
from tests.contracts.test_adapters import WRITABLE, on
from tests.contracts.test_adapters import store as store

TRIANGLES = [(ring + one, ring + other, 1) for ring in "abc" for one, other in ("12", "23", "31")]
LARGE = [2**31, 2**32 + 1, 2**62 + 1]


def numbers_by_ring(values):
    rings = {}
    for node, value in values.items():
        rings.setdefault(node[0], set()).add(value)
    return rings


def held(store, name="community"):
    return numbers_by_ring({node: properties.get(name) for node, properties in store.properties().items()})


def load(store, **columns):
    source = store.load(TRIANGLES)
    for name, by_ring in columns.items():
        for node in store.properties():
            if node[0] in by_ring:
                store.set(node, name, by_ring[node[0]])
    return source


def rings_of(graph, rings):
    return graph.subgraph([node for node in graph.ids if node[0] in rings])


@on(WRITABLE)
@pytest.mark.parametrize("algorithm", [gk.leiden, gk.mcl, gk.components, lambda graph: gk.partition(graph, 2)])
def test_a_subgraph_s_groups_skip_the_numbers_of_other_nodes(store, algorithm):
    source = load(store, community={"a": 0, "b": 1, "c": 1})
    result = algorithm(rings_of(gk.read(source, **store.options), "bc"))
    for _ in range(2):
        gk.write(result, source, properties={next(iter(result.columns())): "community"}, overwrite=True)
        rings = held(store)
        assert rings["a"] == {0}
        assert sorted([*rings["b"], *rings["c"]]) == [1, 2]


@on(WRITABLE)
def test_a_subgraph_keeps_its_earlier_numbers_and_skips_others_for_new_groups(store):
    source = load(store, community={"a": 4, "b": 3})
    graph = rings_of(gk.read(source, **store.options), "bc")
    gk.write(gk.leiden(graph, previous={"b1": 3, "b2": 3}), source, overwrite=True)
    assert held(store) == {"a": {4}, "b": {3}, "c": {5}}


@on(WRITABLE)
def test_an_earlier_result_hands_on_no_number_that_is_another_group_s_in_the_store(store):
    source = load(store, community={"a": 0})
    graph = rings_of(gk.read(source, **store.options), "bc")
    first = gk.leiden(graph)
    for result in (first, gk.leiden(graph, previous=first)):
        gk.write(result, source, overwrite=True)
        rings = held(store)
        assert rings["a"] == {0}
        assert sorted([*rings["b"], *rings["c"]]) == [1, 2]


def test_a_subgraph_s_result_avoids_the_whole_graph_s_earlier_numbers():
    network = nx.Graph([edge[:2] for edge in TRIANGLES])
    nx.set_node_attributes(network, {"a1": 9, "b1": 3, "b2": 3}, "ring")
    result = gk.leiden(rings_of(gk.read(network, node_attributes=["ring"]), "bc"), previous="ring")
    assert result.labels.tolist() == [3, 3, 3, 10, 10, 10]
    assert result.history.ended == ()


@pytest.mark.parametrize("writes_to_view", [False, True])
def test_a_networkx_view_is_a_subgraph(writes_to_view):
    network = nx.barbell_graph(3, 0)
    gk.write(gk.bisect(network), network)
    view = nx.restricted_view(network.subgraph([0, 1, 2, 3]), [3], [])
    gk.write(gk.bisect(view), view if writes_to_view else network, overwrite=True)
    sides = [network.nodes[node]["side"] for node in network]
    assert len(set(sides)) == 3
    assert set(sides[:3]).isdisjoint(sides[3:])


def test_parts_that_the_caller_chose_keep_their_numbers():
    network = nx.path_graph(6)
    nx.set_node_attributes(network, 0, "part")
    result = gk.partition(gk.read(network).subgraph([0, 1, 2, 3]), 2, pinned={0: 0, 3: 1})
    gk.write(result, network, overwrite=True)
    assert [network.nodes[node]["part"] for node in network] == [0, 0, 1, 1, 0, 0]


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
def test_an_export_s_other_nodes_keep_their_numbers_to_themselves(tmp_path, suffix):
    network = nx.Graph([edge[:2] for edge in TRIANGLES])
    nx.set_node_attributes(network, 0, "community")
    path = tmp_path / f"rings.{suffix}"
    gk.write(gk.leiden(rings_of(gk.read(network), "bc")), path, overwrite=True)
    written = getattr(nx, f"read_{suffix}")(path).nodes(data="community")
    assert numbers_by_ring(dict(written)) == {"a": {0}, "b": {1}, "c": {2}}


def strip(values):
    points = [[x, y, 0] for x in range(len(values) + 1) for y in (0, 1)]
    quads = [[2 * cell, 2 * cell + 2, 2 * cell + 3, 2 * cell + 1] for cell in range(len(values))]
    return meshio.Mesh(np.array(points, float), [("quad", quads)], cell_data={"community": [np.array(values)]})


def test_a_mesh_s_other_cells_keep_their_numbers_to_themselves():
    mesh = strip([7, 7, 0, 2, 7, 7])
    result = gk.components(gk.read(mesh).subgraph([0, 1, 4, 5]))
    gk.write(result, mesh, properties={"component": "community"}, overwrite=True)
    assert mesh.cell_data["community"][0].tolist() == [1, 1, 0, 2, 3, 3]


def test_new_groups_take_the_least_free_numbers():
    generator = np.random.default_rng(0)
    for _ in range(200):
        first_new, taken = int(generator.integers(5)), set(generator.integers(12, size=6).tolist())
        labels = generator.integers(-1, 10, 8).tolist()
        free = [number for number in range(first_new, 30) if number not in taken]
        expected = [label if label < first_new else free[label - first_new] for label in labels]
        assert Numbering(first_new=first_new).avoiding(labels, taken) == expected


unusable_seeds = pytest.mark.parametrize(
    ("seed", "message"),
    [
        ({"a": "north", "b": "south", "c": "east"}, "no numbers of groups"),
        ({"a": 0.5, "b": 1.5, "c": 2.5}, "no numbers of groups"),
        ({"a": -1, "b": -1, "c": -1}, "gives no node of the graph a label"),
    ],
)


@on(WRITABLE)
@pytest.mark.parametrize("algorithm", [gk.leiden, gk.analyze])
@unusable_seeds
def test_an_unusable_seed_replaces_no_labels(store, algorithm, seed, message):
    source = load(store, community={"a": 7, "b": 8}, old=seed)
    result = algorithm(gk.read(source, node_attributes=["old"], **store.options), previous="old")
    before = store.properties()
    with pytest.raises(gk.StoreError, match=f"previous='old'.*{message}.*'community'"):
        gk.write(result, source, overwrite=True)
    assert store.properties() == before
    gk.write(result, source, properties={"community": "unused"}, overwrite=True)
    assert sorted(number for numbers in held(store, "unused").values() for number in numbers) == [0, 1, 2]


@pytest.mark.parametrize("suffix", ["graphml", "gexf"])
@unusable_seeds
def test_an_unusable_seed_replaces_no_labels_in_an_export(tmp_path, suffix, seed, message):
    network = nx.Graph([edge[:2] for edge in TRIANGLES])
    for node, attributes in network.nodes(data=True):
        attributes.update(community=7, old=seed[node[0]])
    path = tmp_path / f"rings.{suffix}"
    getattr(nx, f"write_{suffix}")(network, path)
    before = path.read_bytes()
    result = gk.leiden(path, previous="old")
    with pytest.raises(gk.StoreError, match=f"previous='old'.*{message}.*'community'"):
        gk.write(result, path, overwrite=True)
    assert path.read_bytes() == before
    gk.write(result, path, properties={"community": "unused"}, overwrite=True)
    written = getattr(nx, f"read_{suffix}")(path)
    assert set(dict(written.nodes(data="community")).values()) == {7}
    assert set(dict(written.nodes(data="unused")).values()) == {0, 1, 2}


@pytest.mark.parametrize(("kind", "data", "count"), [("dual", "cell_data", 4), ("nodal", "point_data", 10)])
@pytest.mark.parametrize(("seed", "message"), [(0.5, "no numbers of groups"), (-1, "gives no node of the graph")])
def test_an_unusable_seed_replaces_no_labels_in_a_mesh(tmp_path, kind, data, count, seed, message):
    mesh, path = strip([7] * 4), tmp_path / "strip.vtu"
    mesh.point_data["community"] = np.full(10, 7)
    fields = getattr(mesh, data)
    fields["old"] = [np.full(count, seed)] if kind == "dual" else np.full(count, seed)
    meshio.write(path, mesh)
    before = path.read_bytes()
    for target in (mesh, path):
        result = gk.leiden(gk.read(target, mesh_graph=kind, node_attributes=["old"]), previous="old")
        with pytest.raises(gk.StoreError, match=f"previous='old'.*{message}.*'community'"):
            gk.write(result, target, overwrite=True)
    assert np.ravel(fields["community"]).tolist() == [7] * count
    assert path.read_bytes() == before


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "parquet", "xlsx"])
def test_an_unusable_seed_replaces_no_labels_in_a_table(tmp_path, suffix):
    path, names = tmp_path / f"rings.{suffix}", {"a1": "north", "b1": "south"}
    result = gk.leiden(TRIANGLES, previous=names)
    for _ in range(2):
        gk.write(result, path, overwrite=True)
    gk.write(gk.leiden(TRIANGLES, previous={"a1": 7}), path, overwrite=True)
    before = path.read_bytes()
    with pytest.raises(gk.StoreError, match=r"no numbers of groups.*'community'"):
        gk.write(result, path, overwrite=True)
    assert path.read_bytes() == before


def test_a_table_s_names_are_not_replaced_by_numbers(tmp_path):
    path, text = tmp_path / "rings.csv", "id,community\na1,north\nb1,south\n"
    path.write_text(text)
    with pytest.raises(gk.StoreError, match="no numbers of groups"):
        gk.write(gk.leiden(TRIANGLES, previous=path), path, overwrite=True)
    assert path.read_text() == text


def test_a_seeded_result_without_edges_replaces_nothing(tmp_path):
    network, path = nx.empty_graph(3), tmp_path / "labels.csv"
    nx.set_node_attributes(network, 5, "community")
    result = gk.leiden(network, previous="community")
    gk.write(result, path)
    for target in (network, path):
        with pytest.raises(gk.StoreError, match="has no edge"):
            gk.write(result, target, overwrite=True)
    assert set(dict(network.nodes(data="community")).values()) == {5}


@on(WRITABLE)
def test_large_labels_last_in_a_store(store):
    source = store.load(TRIANGLES)
    previous = {"a1": LARGE[0], "a2": LARGE[0], "b1": LARGE[2], "b2": LARGE[2]}
    gk.write(gk.leiden(gk.read(source, **store.options), previous=previous), source)
    graph = gk.read(source, node_attributes=["community"], **store.options)
    gk.write(gk.leiden(graph, previous="community"), source, overwrite=True)
    assert held(store) == {"a": {LARGE[0]}, "b": {LARGE[2]}, "c": {LARGE[2] + 1}}


@pytest.fixture
def large():
    return nx.ring_of_cliques(3, 5), np.repeat(LARGE, 5).tolist()


@pytest.mark.parametrize("algorithm", [gk.leiden, gk.mcl, gk.spectral_clustering, gk.analyze])
def test_large_labels_reach_the_tables(large, algorithm):
    network, labels = large
    result = algorithm(network, previous=labels)
    assert result.to_pandas()["community"].tolist() == labels
    assert result.to_pandas("groups")["group"].tolist() == LARGE
    assert algorithm(network, previous=result).labels.tolist() == labels
    assert result.history.kept == 3


def test_large_labels_reach_what_is_made_from_them(large):
    network, labels = large
    assert sorted(gk.mcl(network, previous=labels).attractors) == LARGE
    for algorithm in (gk.evaluate, gk.roles):
        assert algorithm(network, labels).to_pandas("groups")["group"].tolist() == LARGE
    points = np.random.default_rng(0).normal(size=(80, 2)) + np.repeat([[0], [30]], 40, axis=0)
    clustering = gk.spectral_clustering(points, 2, previous={0: LARGE[1], 79: LARGE[2]})
    assert clustering.predict([[0, 0], [30, 30]]).tolist() == LARGE[1:]


def test_the_levels_do_not_depend_on_the_size_of_the_labels():
    network = nx.les_miserables_graph()
    labels = gk.leiden(network).labels.astype(np.int64)
    small, large = (gk.leiden(network, previous=each).levels for each in (labels, (labels << 32) + 2**40))
    assert len(small) == len(large) > 1
    assert all(np.array_equal(one, other) for one, other in zip(small[:-1], large[:-1], strict=True))


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "parquet", "xlsx", "graphml", "gexf"])
def test_large_labels_last_in_a_file(large, tmp_path, suffix):
    network, labels = large
    path = tmp_path / f"labels.{suffix}"
    gk.write(gk.leiden(network, previous=labels), path)
    again = gk.leiden(path, previous="community") if suffix.startswith("g") else gk.leiden(network, previous=path)
    assert again.labels.tolist() == labels


def test_large_labels_last_in_a_mesh(tmp_path):
    mesh = strip([LARGE[2]] * 2)
    result = gk.leiden(mesh, previous="community")
    gk.write(result, mesh, overwrite=True)
    gk.write(result, tmp_path / "strip.vtu", overwrite=True)
    for written in (mesh, meshio.read(tmp_path / "strip.vtu")):
        assert written.cell_data["community"][0].tolist() == [LARGE[2]] * 2


@pytest.mark.slow
def test_large_labels_are_drawn_and_reported(large, tmp_path):
    network, labels = large
    result = gk.analyze(network, previous=labels)
    assert gk.plot(result).axes
    gk.report(result, tmp_path / "report.html")
    assert f"{LARGE[2]}" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_what_a_history_prints_is_an_attribute():
    history = gk.leiden(nx.caveman_graph(3, 4), previous=[0] * 8 + [1] * 4).history
    assert (history.kept, history.split, history.merged, history.new, history.alone) == (1, 2, 0, 0, 0)
    assert all(hasattr(history, name) for name in history.figures())


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, algorithm in CATALOG.items() if not algorithm.needs_points])
def test_what_a_result_prints_is_an_attribute(name):
    options = {"partition": {"parts": 2}, "spectrum": {"count": 3}, "evaluate": {"labels": "club"}}
    options["random_walk"] = {"start": 0}
    result = CATALOG[name].run(nx.karate_club_graph(), **options.get(name, {}))
    for twin in (result, copy.copy(result), pickle.loads(pickle.dumps(result))):
        assert result._headline()
        assert [shown for shown in result._headline() if not hasattr(twin, shown)] == []
        with pytest.raises(AttributeError, match="mispelt"):
            _ = twin.mispelt
