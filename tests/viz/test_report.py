"""The report, in a real browser."""

import json
import os
import shlex
import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

import graphkit as gk
from graphkit.catalog import CATALOG
from tests.commands import graphkit
from tests.contracts.test_algorithms import run

HOSTILE = [
    "</script><script>document.title='hit'</script>",
    "<img src=x onerror=document.title='hit'>",
    "{{7*7}}",
    "<!--",
    "서울",
]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    quiet = "background-networking", "component-update", "sync", "gpu", "quic", "dev-shm-usage"
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in ["headless", "no-first-run", *(f"disable-{each}" for each in quiet), *["no-sandbox"] * is_root]:
        options.add_argument(f"--{flag}")
    options.add_argument("--window-size=1100,1000")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as running:
        yield running


@pytest.fixture
def show(browser, tmp_path):
    def show(result=None, **options):
        if result:
            gk.report(result, tmp_path / "report.html", **options)
        browser.get((tmp_path / "report.html").as_uri())
        browser.execute_script("return started.then(() => true)")
        assert browser.execute_script("return [...document.images].every(each => each.naturalWidth > 0)")
        assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
        assert browser.get_log("browser") == []
        return browser

    return show


def text(page, selector):
    return page.find_element(By.CSS_SELECTOR, selector).text


def rows(page, section):
    script = (
        "return [...document.querySelectorAll(arguments[0])].map(row => [...row.cells].map(cell => cell.textContent))"
    )
    return page.execute_script(script, f"#{section} tbody tr")


def search(page, name):
    field = page.find_element(By.CSS_SELECTOR, "#nodes input")
    field.clear()
    field.send_keys(name)
    return rows(page, "nodes")


def test_the_page_tells_the_result(show):
    novel = nx.les_miserables_graph()
    result = gk.analyze(novel, parts=4)
    page = show(result, title="Les Misérables")
    assert page.title == "Les Misérables"
    assert f"{result.leiden.count} communities" in text(page, "#findings")
    assert len(page.find_elements(By.TAG_NAME, "img")) == 2
    assert all(node in text(page, "#bottleneck") for node in gk.bottleneck(novel).edges[0])
    communities = [
        [node for node, own in zip(novel, result.leiden.labels, strict=True) if own == label]
        for label in range(result.leiden.count)
    ]
    assert [row[1:3] for row in rows(page, "groups")] == [
        [str(len(nodes)), f"{nx.conductance(novel, nodes, weight='weight'):.3f}"] for nodes in communities
    ]
    [found] = search(page, "cosET")
    assert found[:2] == ["Cosette", "11"]
    assert int(found[6]) == result.leiden.labels[result.ids.index("Cosette")]
    assert search(page, "nobody") == []
    assert "No node" in text(page, "#nodes [role=status]")

    heading = page.find_elements(By.CSS_SELECTOR, "#groups th button")[2]
    for is_falling in (True, False):
        heading.click()
        column = [float(row[2]) for row in rows(page, "groups")]
        assert column == sorted(column, reverse=is_falling)


def test_names_stay_text(show):
    page = show(gk.analyze(nx.cycle_graph(HOSTILE)), title=HOSTILE[0])
    assert page.title == text(page, "h1") == HOSTILE[0]
    assert len(page.find_elements(By.TAG_NAME, "script")) == 2
    for name in HOSTILE:
        assert search(page, name)[0][0] == name


@pytest.mark.slow
def test_the_command_and_the_program_on_the_page_reproduce_the_run(show, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my edges.csv").write_text("p,q,r\n1,2,3\n2,1,4\n2,3,1\n3,3,1\n3,4,5\n3,4,5\n")
    flags = "--ends p --ends q --weight r --parallel max --inflation 3 --sweep 1.5,4 --json"
    first = graphkit("mcl", tmp_path / "my edges.csv", *flags.split(), "--report", "report.html", "--plot", "a.png")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    page = show()
    assert all(
        line in text(page, "#reading") for line in ("1 repeated edge merged", "1 self-loop left out", "from 'r'")
    )
    assert graphkit(*shlex.split(text(page, "#command"))[1:], "--json").stdout == first.stdout
    exec(text(page, "#program"), names := {})
    assert names["result"].summary() == json.loads(first.stdout)
    assert str(tmp_path) not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.slow
def test_a_million_nodes_fit_and_the_page_says_what_it_left_out(show, tmp_path):
    nodes = np.arange(1_000_000)
    names = pd.Series(nodes).map("protein-{:07d}".format)
    hubs = nodes - nodes % 100
    edges = pd.DataFrame(
        {"source": names, "target": names.to_numpy()[np.where(hubs == nodes, nodes // 200 * 100, hubs)]}
    )
    page = show(gk.mcl(edges))
    assert (tmp_path / "report.html").stat().st_size < 5_000_000
    assert "best-connected of the 1,000,000 nodes" in text(page, "#nodes")
    assert "first 200 of 10,000 rows" in text(page, "#groups p")
    assert search(page, "0012300")[0][0] == "protein-0012300"


@pytest.mark.parametrize("name", sorted(CATALOG.keys() - {"analyze", "mcl"}))
def test_every_result_has_a_report(show, name):
    page = show(run(CATALOG[name], nx.karate_club_graph()))
    assert text(page, "#findings")
    assert f"gk.{name}(" in text(page, "#program")


def on_screen(page, node):
    return page.execute_script("return started.then(network => network.screen(arguments[0]))", node)


def test_the_picture_pans_zooms_finds_and_tells(show):
    novel = nx.les_miserables_graph()
    page, node = show(gk.leiden(novel)), list(novel).index("Napoleon")
    canvas = page.find_element(By.TAG_NAME, "canvas")
    search(page, "napoleon")
    middle = np.array([canvas.size["width"], canvas.size["height"]]) / 2
    np.testing.assert_allclose(on_screen(page, node), middle, atol=1)
    page.execute_script("arguments[0].scrollIntoView()", canvas)
    webdriver.ActionChains(page).drag_and_drop_by_offset(canvas, 40, 20).perform()
    np.testing.assert_allclose(on_screen(page, node) - middle, [40, 20], atol=1)
    webdriver.ActionChains(page).move_to_element_with_offset(canvas, 41, 20).perform()
    assert text(page, "[role=tooltip]").startswith("Napoleon\nedges: 1")
    page.find_element(By.ID, "zoom-in").click()
    np.testing.assert_allclose(on_screen(page, node) - middle, [80, 40], atol=2)


def test_every_node_and_edge_reaches_the_canvas(show):
    graph = nx.disjoint_union_all([nx.ring_of_cliques(400, 5), nx.path_graph(3), nx.empty_graph(2)])
    script = "return started.then(network => [network.seen.length, [...network.ends]])"
    seen, ends = show(gk.leiden(graph)).execute_script(script)
    assert seen == len(graph)
    assert sorted(zip(ends[::2], ends[1::2], strict=True)) == sorted(map(tuple, map(sorted, graph.edges)))


def test_weak_points_lead_their_reports_and_can_be_downloaded(show, tmp_path):
    graph = nx.relabel_nodes(nx.lollipop_graph(6, 3), {5: "=gate"})
    page = show(gk.critical_edges(graph))
    assert text(page, ".finding").startswith("3 nodes cut off")
    assert rows(page, "edges")[0][:3] == ["=gate", "6", "3"]
    page.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})
    page.find_element(By.CSS_SELECTOR, "#edges a").click()
    WebDriverWait(page, 20, 0.05).until(lambda _: (tmp_path / "critical-edges.csv").exists())
    assert pd.read_csv(tmp_path / "critical-edges.csv").source[0] == "'=gate"
    assert rows(show(gk.critical_nodes(graph), overwrite=True), "ranked")[0] == ["=gate", "3"]


def test_the_page_says_what_became_of_earlier_groups(show):
    page = show(gk.leiden(nx.ring_of_cliques(4, 5), previous=[700] * 10 + [8] * 5 + [9] * 5))
    assert "2 split" in text(page, "#findings")
    assert {"8", "9", "700"} < {row[0] for row in rows(page, "groups")}


def test_the_command_places_and_colours_nodes_by_their_attributes(show, tmp_path):
    (tmp_path / "edges.csv").write_text("source,target\na,b\nb,c\n")
    (tmp_path / "nodes.csv").write_text("id,lon,lat,kind\na,0,0,<b>\nb,2,0,<b>\nc,2,1,port\n")
    flags = "--nodes", tmp_path / "nodes.csv", "--pos", "lon,lat", "--color", "kind"
    graphkit("leiden", tmp_path / "edges.csv", *flags, "--report", tmp_path / "report.html")
    page = show()
    a, b, c = (np.array(on_screen(page, node)) for node in range(3))
    np.testing.assert_allclose([b - a, c - b] / (b - a)[0], [[1, 0], [0, -0.5]], atol=1e-4)
    assert text(page, "#legend").startswith("Coloured by kind: <b> port")


def test_a_graph_with_no_edges(show):
    assert "3 components" in text(show(gk.analyze(nx.empty_graph(3))), "#findings")


def test_an_existing_page_is_kept(tmp_path):
    (path := tmp_path / "report.html").write_text("precious")
    with pytest.raises(gk.StoreError, match="already exists"):
        gk.report(gk.mcl(nx.path_graph(3)), path)
    assert "already exists" in graphkit("mcl", "example:karate", "--report", path).stderr
    assert path.read_text() == "precious"


def test_no_password_reaches_the_page(cypher, server, tmp_path):
    cypher("CREATE ({name: 'a'})-[:LINK]->({name: 'b'})")
    gk.report(gk.mcl(gk.read(server.uri, node_attributes=["name"])), tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "$NEO4J_URI" in page
    assert server.password not in page
    assert server.uri not in page


def test_the_worst_pair_of_edges_is_a_finding(tmp_path):
    graph = nx.disjoint_union(nx.complete_graph(9), nx.complete_graph(6))
    graph.add_edges_from([(0, 9), (1, 10)])
    gk.report(gk.critical_edges(graph), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "cut off by the worst pair of edges" in page
    assert "6 nodes" in page


def test_names_with_commas_stay_apart(show):
    names = ["Smith, Ann", "Chen, Bo", "Diaz, Cy", "Roy, Di", "Ito, Ed", "Berg, Flo"]
    page = show(gk.analyze(nx.relabel_nodes(nx.barbell_graph(3, 0), dict(enumerate(names)))))
    listed = text(page, "#bottleneck").partition("(")[2].partition(")")[0].split("; ")
    assert set(listed) in (set(names[:3]), set(names[3:]))
