import itertools

import matplotlib as mpl
import meshio
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.collections import EllipseCollection, PathCollection, PolyCollection

import graphkit as gk
from graphkit.catalog import CATALOG
from graphkit.model.palette import COLOURS
from graphkit.viz.pictures import figure_of, views_of
from tests.contracts.test_algorithms import run
from tests.graphs import delaunay

mpl.use("agg")


def only(ax, kind):
    [found] = [each for each in ax.collections if isinstance(each, kind)]
    return found


def texts(ax):
    return [text.get_text() for text in ax.texts]


@pytest.mark.parametrize("algorithm", CATALOG.values(), ids=CATALOG)
def test_every_view_of_every_result_shows_something(algorithm):
    result = run(algorithm, nx.karate_club_graph())
    for view in views_of(result):
        figure = figure_of(result, view, (5, 4))
        figure.draw_without_rendering()
        ax = figure.axes[0]
        assert ax.get_title("left")
        assert ax.has_data() or ax.child_axes


def test_draws_where_it_is_told_or_on_a_new_figure():
    result = gk.mcl(nx.karate_club_graph())
    figure, (left, right) = pyplot.subplots(ncols=2)
    assert gk.plot(result, ax=right) is right
    assert not left.has_data()
    assert gk.plot(result).figure is not figure
    pyplot.close("all")
    with pytest.raises(gk.InvalidOption, match="'network', 'flow', not 'eigengap'"):
        gk.plot(result, "eigengap")


def test_communities_lie_apart_in_their_own_colours_and_always_alike():
    result = gk.mcl(nx.ring_of_cliques(6, 8))
    dots, again = (only(figure_of(result).axes[0], PathCollection) for _ in range(2))
    places = np.asarray(dots.get_offsets())
    np.testing.assert_array_equal(places, again.get_offsets())
    assert [mpl.colors.to_hex(colour) for colour in dots.get_facecolor()] == [COLOURS[each] for each in result.labels]
    centres = np.array([places[result.labels == label].mean(axis=0) for label in range(6)])
    assert (np.linalg.norm(places[:, None] - centres, axis=2).argmin(axis=1) == result.labels).all()


def test_given_places_and_colours():
    club = nx.karate_club_graph()
    places = np.random.default_rng(0).random((34, 2))
    for axis, name in enumerate("xy"):
        nx.set_node_attributes(club, dict(enumerate(places[:, axis].tolist())), name)
    result = gk.leiden(gk.read(club, node_attributes=["x", "y", "club"]))
    for pos in (places, dict(enumerate(places)), ("x", "y"), pd.DataFrame(places)[::-1]):
        ax = figure_of(result, pos=pos, color="club").axes[0]
        np.testing.assert_array_equal(only(ax, PathCollection).get_offsets(), places)
    colours = [mpl.colors.to_hex(colour) for colour in only(ax, PathCollection).get_facecolor()]
    assert colours == [COLOURS[club.nodes[node]["club"] == "Officer"] for node in club]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["Mr. Hi", "Officer"]
    for pos, message in [({0: (1, 2)}, "33 of the 34"), (places[1:], "each of the 34"), (("x", "z"), "'z'")]:
        with pytest.raises(gk.InvalidOption, match=message):
            figure_of(result, pos=pos)


def test_names_are_never_mathematics():
    figure = figure_of(gk.mcl(nx.path_graph([r"$\frac$", "b"])))
    figure.draw_without_rendering()
    assert r"$\frac$" in texts(figure.axes[0])


def test_a_large_graph_is_drawn_as_its_groups_and_says_what_is_left_out():
    ax = figure_of(gk.partition(delaunay(100_001), 150)).axes[0]
    assert len(only(ax, EllipseCollection).get_offsets()) == 120
    assert any("Left out: 30 smaller" in text for text in texts(ax))


@pytest.mark.parametrize(("depth", "faces", "sides"), [(0, 32, 4), (2, 2 * (32 + 16 + 8), 12)])
def test_a_mesh_shows_its_surface_and_its_cut(depth, faces, sides):
    shape = (9, 5, depth + 1)
    numbers, points = np.arange(np.prod(shape)).reshape(shape), np.argwhere(np.ones(shape))
    ring = [(0, 0), (1, 0), (1, 1), (0, 1)]
    corners = [
        numbers[x : 8 + x, y : 4 + y, z : max(depth, 1) + z]
        for z, (x, y) in itertools.product(range(1 + bool(depth)), ring)
    ]
    mesh = meshio.Mesh(
        points, [("hexahedron" if depth else "quad", np.column_stack([each.ravel() for each in corners]))]
    )
    shapes = only(figure_of(gk.partition(mesh, 2)).axes[0], PolyCollection)
    widths = np.array(shapes.get_linewidth())
    assert (np.sum(widths < 1), np.sum(widths > 1)) == (faces, sides)


def test_the_sweep_curve_is_the_conductance_of_each_cut():
    graph = nx.karate_club_graph()
    result = gk.fiedler(graph)
    values, curve = (ax.lines[0].get_ydata() for ax in figure_of(result).axes)
    order = np.argsort(result.vector, kind="stable").tolist()
    np.testing.assert_array_equal(values, np.sort(result.vector))
    np.testing.assert_allclose(curve, [nx.conductance(graph, order[:size], weight="weight") for size in range(1, 34)])


def test_the_eigengap_and_the_inflation_sweep():
    cliques = nx.ring_of_cliques(4, 6)
    assert "k = 4" in figure_of(gk.spectrum(cliques, 8)).axes[0].get_title("left")
    result = gk.mcl(nx.karate_club_graph(), "auto")
    assert figure_of(result).axes[0].lines[0].get_ydata().tolist() == [trial.clusters for trial in result.sweep]


def test_the_flow_ends_on_the_attractors():
    result = gk.mcl(nx.karate_club_graph(), 1.8)
    last = figure_of(result, "flow").axes[0].child_axes[-1]
    assert last.get_title() == f"round {result.rounds}"
    assert set(np.flatnonzero(only(last, PathCollection).get_sizes() > 4)) == set(result.attractors)
    with pytest.raises(gk.InvalidInput, match="up to 300 nodes"):
        figure_of(gk.mcl(nx.path_graph(301)), "flow")


def test_a_notebook_gets_a_short_table_in_which_names_stay_text():
    html = gk.mcl(nx.path_graph(["<script>", *range(99)]))._repr_html_()
    assert "&lt;script&gt;" in html
    assert html.count("<tr>") == 7
