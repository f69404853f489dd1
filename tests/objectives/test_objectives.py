import json

import networkx as nx
import numpy as np
import pytest

import graphkit as gk
from tests.commands import graphkit
from tests.reference.metis import metis_figure

GRID = nx.convert_node_labels_to_integers(nx.grid_graph((12, 12, 12)))
CUBE = gk.read(GRID)
ROWS = [list(range(start, start + 4)) for start in range(0, 1728, 24)]


def volume(graph, labels, sizes=None):
    halos = [len(set(labels[list(graph[node])]) - {labels[node]}) for node in graph]
    return sum(halos) if sizes is None else np.dot(halos, sizes)


def cut(labels):
    return sum(labels[u] != labels[v] for u, v in GRID.edges)


def test_volume_is_lower_than_that_of_the_least_cut():
    result = gk.partition(CUBE, 12, objective="volume")
    assert result.communication_volume == volume(GRID, result.labels)
    assert result.communication_volume < 0.97 * gk.partition(CUBE, 12).communication_volume
    assert result.edge_cut == cut(result.labels)


def test_volume_and_neighbours_against_metis(tmp_path):
    mesh = gk.read(nx.grid_graph((17, 21, 25)))
    peer = metis_figure(mesh, 48, tmp_path, "volume", "-objtype=vol")
    assert gk.partition(mesh, 48, objective="volume").communication_volume <= 0.97 * peer
    peer = metis_figure(mesh, 48, tmp_path, "connectivity: max", "-minconn")
    assert gk.partition(mesh, 48, few_neighbors=True).max_neighbors <= peer


def test_edge_weights_do_not_steer_the_volume():
    nx.set_edge_attributes(weighted := GRID.copy(), {(u, v): 1 + 99 * (v - u == 1) for u, v in GRID.edges}, "weight")
    result = gk.partition(weighted, 8, objective="volume")
    assert (result.labels == gk.partition(CUBE, 8, objective="volume").labels).all()
    assert result.edge_cut == sum(
        w for u, v, w in weighted.edges(data="weight") if result.labels[u] != result.labels[v]
    )


def test_node_sizes_find_a_long_cheap_cut():
    strip = nx.grid_2d_graph(60, 20)
    sizes = {node: 1 if node[1] in (9, 10) else 50 for node in strip}
    assert gk.partition(strip, 2, objective="volume", node_size=sizes).communication_volume == 120


def test_node_sizes_count_and_steer():
    sizes = np.random.default_rng(0).choice([0, 1, 20], 1728)
    sized, plain = (gk.partition(CUBE, 6, objective="volume", node_size=each) for each in (sizes, None))
    assert sized.communication_volume == volume(GRID, sized.labels, sizes) < 0.9 * volume(GRID, plain.labels, sizes)
    by_cut = gk.partition(CUBE, 6, node_size=sizes)
    assert by_cut.communication_volume == volume(GRID, by_cut.labels, sizes)


@pytest.mark.parametrize("hierarchy", [[4, 6], [2, 3, 4], [1, 24], [24], [2, 1, 12]])
def test_hierarchy_numbers_parts_block_by_block(hierarchy):
    result = gk.partition(CUBE, 24, hierarchy=hierarchy)
    assert result.hierarchy_cuts == tuple(cut(result.labels // (24 // blocks)) for blocks in np.cumprod(hierarchy))
    assert result.hierarchy_cuts[0] <= 1.1 * gk.partition(CUBE, hierarchy[0]).edge_cut
    assert 69 <= result.part_weights.min() <= result.part_weights.max() <= 74


@pytest.mark.parametrize("hierarchy", [[3, 4], [3, 4, 1]])
def test_the_volume_falls_on_every_level(hierarchy):
    by_volume, by_cut = (gk.partition(CUBE, 12, hierarchy=hierarchy, objective=each) for each in ("volume", "cut"))
    assert by_volume.communication_volume < 0.97 * by_cut.communication_volume
    assert volume(GRID, by_volume.labels // 4) < volume(GRID, by_cut.labels // 4)


def test_hierarchy_balances_each_constraint():
    weights = np.random.default_rng(0).integers(1, 6, (1728, 2))
    result = gk.partition(gk.read(GRID, node_weight=weights), 12, hierarchy=[3, 4], imbalance=[0.03, 0.1])
    shares, slack = weights.sum(axis=0) / 12, np.array([0.03, 0.1])
    assert (result.part_weights >= np.floor((1 - slack) * shares)).all()
    assert (result.part_weights <= (1 + slack) * np.ceil(shares)).all()


def test_hierarchy_with_as_many_parts_as_nodes():
    assert sorted(gk.partition(nx.star_graph(11), 12, hierarchy=[3, 4], imbalance=1).labels) == list(range(12))


def test_together_in_every_form(tmp_path):
    pairs = [(node, 1727 - node) for node in range(100)]
    by_id = {node: f"pair {min(pair)}" for pair in pairs for node in pair}
    labels = np.full(1728, -1)
    labels[np.array(pairs)] = np.arange(100)[:, None]
    (path := tmp_path / "groups.csv").write_text("id,group\n" + "".join(f"{n},{g}\n" for n, g in by_id.items()))
    nx.set_node_attributes(graph := GRID.copy(), by_id, "pair")
    result = gk.partition(CUBE, 4, together=pairs)
    assert all(result.labels[u] == result.labels[v] for u, v in pairs)
    assert (result.edge_cut, result.communication_volume) == (cut(result.labels), volume(GRID, result.labels))
    for form in (np.array(pairs), list(map(set, pairs)), by_id, labels, labels.tolist(), path, "pair"):
        assert (gk.partition(graph, 4, together=form).labels == result.labels).all()


def test_groups_that_share_a_node_are_one():
    assert len(set(gk.partition(CUBE, 8, together=[[0, 1727], [1727, 11], [500]]).labels[[0, 11, 1727]])) == 1
    assert (gk.partition(CUBE, 8, together=[[]]).labels == gk.partition(CUBE, 8).labels).all()


@pytest.mark.parametrize("seed", range(12))
def test_options_combine(seed):
    random = np.random.default_rng(seed)
    shares = np.arange(8, 16) / 92
    every = {"objective": "volume", "few_neighbors": True, "contiguous": True, "together": ROWS, "shares": shares}
    every |= {"pinned": {0: 7, 1727: 0}} | ({"hierarchy": [2, 4]} if seed % 3 else {"initial": np.arange(1728) // 216})
    options = {name: value for name, value in every.items() if random.random() < 0.7}
    result = gk.partition(CUBE, 8, seed=seed, **options)
    labels, targets = result.labels, 1728 * options.get("shares", 1 / 8)
    assert (np.bincount(labels) <= 1.03 * np.ceil(targets)).all()
    assert (np.bincount(labels) >= np.floor(0.97 * targets)).all()
    assert (result.edge_cut, result.communication_volume) == (cut(labels), volume(GRID, labels))
    assert all(len(set(labels[group])) == 1 for group in options.get("together", []))
    assert all(labels[node] == part for node, part in options.get("pinned", {}).items())
    assert result.piece_count == 8 or "contiguous" not in options
    assert (gk.partition(CUBE, 8, seed=seed, threads=1, **options).labels == labels).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"hierarchy": [2, 3]}, "2 × 3 = 6 parts, but parts is 4"),
        ({"hierarchy": [-2, -2]}, "counts of 1 or more"),
        ({"node_size": {3: -1}}, "node 3 the size -1"),
        ({"together": [[0, 5000]]}, "does not have"),
        ({"together": [range(500)]}, "500 nodes with node 0 weighs 500"),
        ({"together": np.arange(1728) % 3}, "too few for 4 parts"),
        ({"together": [[0, 9]], "pinned": {0: 1, 9: 2}}, "pinned to the parts 1 and 2"),
        ({"together": [range(300), range(300, 600)], "pinned": {0: 1, 300: 1}}, "more into part 1 than it may weigh"),
        ({"hierarchy": [2, 2], "initial": np.arange(1728) % 4}, "initial or hierarchy"),
        ({"together": [[0, 9]], "contiguous": True}, "must be connected"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.partition(CUBE, 4, **options)


def test_groups_that_cannot_be_packed_are_named_and_stay_whole():
    with pytest.raises(gk.NotConverged, match="pack the groups of together") as raised:
        gk.partition(CUBE, 2, together=np.arange(1728) // 576)
    assert not np.ptp(raised.value.best.labels.reshape(3, 576), axis=1).any()


def test_the_command_takes_every_option(tmp_path):
    gk.write(CUBE, tmp_path / "cube.graph")
    (tmp_path / "groups.csv").write_text("id,group\n1,a\n1728,a\n")
    (tmp_path / "sizes.csv").write_text("id,size\n" + "".join(f"{node + 1},{node % 3}\n" for node in GRID))
    options = "--objective volume --node-size sizes.csv --hierarchy 2,3 --together groups.csv --few-neighbors"
    outcome = graphkit(*f"partition cube.graph --parts 6 {options} --json -o parts.csv".split(), cwd=tmp_path)
    assert outcome.returncode == 0, outcome.stderr
    summary = json.loads(outcome.stdout)
    labels = np.loadtxt(tmp_path / "parts.csv", int, delimiter=",", skiprows=1, usecols=1)
    assert labels[0] == labels[1727]
    assert summary["hierarchy_cuts"] == [cut(labels // 3), cut(labels)]
    assert summary["communication_volume"] == volume(GRID, labels, np.arange(1728) % 3)
