import networkx as nx
import numpy as np
import pytest

import graphkit as gk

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
    assert result.part_weights.max() <= 74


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
    assert (gk.partition(CUBE, 8, together=[]).labels == gk.partition(CUBE, 8).labels).all()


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
        ({"together": [[0, 9]], "contiguous": True}, "must be connected"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(gk.InvalidOption, match=message):
        gk.partition(CUBE, 4, **options)
