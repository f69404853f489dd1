"""The plugin beside Neo4j's Graph Data Science library (GDS), on one server. GDS is fetched here, and only for this."""

import re
import shutil
import subprocess
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j
import numpy as np
import pandas as pd
from platformdirs import user_cache_path
from scipy.sparse import triu

from benchmarks.families import chosen_set, generated
from benchmarks.measure import header, row
from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release

GDS_VERSION = "2.13.9"
RELEASE = Release(DEFAULT_VERSION)
SIZES = {"Warm": 10**5, "Small": 10**6, "Large": 5 * 10**6}
"""Each graph has a label and a relationship type of this name. The first only warms up both sides."""

_CACHE = user_cache_path("graphkit")
_MODULES = ("proc", "opengds-extension", "open-write-services")
_SELECTION = "nodeLabels: ['NAME'], relationshipTypes: ['NAME']"
_PROJECT = "CALL gds.graph.project('g', 'NAME', {NAME: {orientation: 'ORIENTATION'}})"
_DIRECTED, _UNDIRECTED = (_PROJECT.replace("ORIENTATION", way) for way in ("NATURAL", "UNDIRECTED"))
_MATCH = "MATCH (a:NAME)-[:NAME]->(b)"
_PHASES = {
    "Cypher's MATCH": "ExpandIterator.",
    "reading": "graphkit.Projection.read(",
    "setting properties": "graphkit.Writer.write(",
    "commit": "TransactionImpl.commit(",
}

# Each job is our query and GDS's queries. Rows are consumed on the server, or the driver would be what is timed.
JOBS = {
    "leiden.write": (
        f"CALL graphkit.leiden.write({{{_SELECTION}, writeProperty: 'ours', overwrite: true}})",
        [_UNDIRECTED, "CALL gds.leiden.write('g', {writeProperty: 'theirs'})"],
    ),
    "components.write": (
        f"CALL graphkit.components.write({{{_SELECTION}, writeProperty: 'ours', overwrite: true}})",
        [_DIRECTED, "CALL gds.wcc.write('g', {writeProperty: 'theirs'})"],
    ),
    "derived graph, and its components": (
        f"{_MATCH} WITH graphkit.graph(a, b) AS g "
        "CALL graphkit.components.stats({graph: g}) YIELD readMillis, computeMillis RETURN *",
        [f"{_MATCH} RETURN gds.graph.project('g', a, b).nodeCount", "CALL gds.wcc.stats('g')"],
    ),
    "components.stream": (
        f"CALL graphkit.components.stream({{{_SELECTION}}}) YIELD node RETURN sum(node.number)",
        [_DIRECTED, "CALL gds.wcc.stream('g') YIELD nodeId RETURN sum(gds.util.asNode(nodeId).number)"],
    ),
    "connectivity.edges: bridges, and for us λ2 too": (
        f"CALL graphkit.connectivity.edges({{{_SELECTION}}}) YIELD source, target "
        "RETURN sum(source.number + target.number)",
        [
            _UNDIRECTED,
            "CALL gds.bridges.stream('g') YIELD from, to "
            "RETURN sum(gds.util.asNode(from).number + gds.util.asNode(to).number)",
        ],
    ),
}


def beside_gds(sizes=SIZES):
    """Co-authorship graphs with a node for every five relationships. Projection is included.

    The heap is 2 GB, and the page cache holds the database.
    Heap is the most that a garbage collection left in use, above what was in use before the job.
    """
    with _server(sizes) as (server, session):
        header("job", "relationships", "graphkit", "GDS", "GDS's time / ours", "notes")
        for name, size in sizes.items():
            _fill_page_cache(session, name)
            for job, (our_query, their_queries) in JOBS.items():
                ours, our_heap, our_row = _run(server, session, name, [our_query], "derived" in job)
                theirs, their_heap, their_row = _run(server, session, name, their_queries, "derived" in job)
                session.run("CALL gds.graph.drop('g') YIELD graphName").consume()
                notes = [f"our {key} {value}" for key, value in our_row.items() if key.endswith("Millis")]
                if job == "leiden.write":
                    notes.append(f"modularity {our_row['summary']['modularity']:.4f}, {their_row['modularity']:.4f}")
                elif "derived" in job:
                    notes.append(f"heap {our_heap} MB, {their_heap} MB")
                elif not notes:
                    assert list(our_row.values()) == list(their_row.values()), "Both must stream the same nodes."
                if name != "Warm":
                    row(job, f"{size:,}", f"{ours:.3g} s", f"{theirs:.3g} s", theirs / ours, "; ".join(notes))


def profile(sizes=SIZES):
    """Where the server's time goes in our jobs on the largest graph, as shares of Java Flight Recorder's samples."""
    with _server(sizes) as (server, session):
        header("job", *_PHASES, "in graphkit's own Java")
        for name in ("Warm", "Large"):
            _fill_page_cache(session, name)
            for job in ("components.write", "derived graph, and its components"):
                _jcmd(server, "JFR.start", "name=job", "settings=profile")
                session.run(JOBS[job][0].replace("NAME", name)).consume()
                _jcmd(server, "JFR.stop", "name=job", f"filename={server.home / 'job.jfr'}")
                stacks = _sampled_stacks(server.home / "job.jfr")
                shares = [np.mean([frame in stack for stack in stacks]) for frame in _PHASES.values()]
                own = np.mean([stack.startswith("graphkit.") for stack in stacks])
                if name != "Warm":
                    row(job, *(f"{share:.0%}" for share in [*shares, own]))


def _sampled_stacks(recording):
    command = [_java_tool("jfr"), "print", "--events=jdk.ExecutionSample", "--stack-depth=64", recording]
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return [sample.strip() for sample in text.split("stackTrace = [")[1:]]


def _fill_page_cache(session, name):
    """Otherwise the side that goes first would pay for reading the disk."""
    session.run(f"{_MATCH} RETURN count(b.number)".replace("NAME", name)).consume()


def _run(server, session, name, queries, watches_heap):
    """Return the seconds, the megabytes of heap, and the last query's row."""
    log = server.home / "gc.log"
    if watches_heap:
        _jcmd(server, "GC.run")
    earlier = len(_heap_after_collections(log))
    start = time.perf_counter()
    records = [session.run(query.replace("NAME", name)).single() for query in queries]
    seconds = time.perf_counter() - start
    heaps = _heap_after_collections(log)[max(earlier - 1, 0) :] or [0]
    return seconds, max(heaps) - heaps[0], records[-1]


def _heap_after_collections(log):
    return [int(size) for size in re.findall(r"->(\d+)M", log.read_text())]


def _java_tool(name):
    return Path(RELEASE.java()).resolve().with_name(name)


def _jcmd(server, *command):
    subprocess.run([_java_tool("jcmd"), str(server.process.pid), *command], check=True, capture_output=True)


def _server(sizes):
    return serving(max(sizes.values()), {name: partial(_coauthors, size) for name, size in sizes.items()})


def _coauthors(size):
    graph = generated("coauthorship", size, chosen_set())
    # Relationships are seldom created in the order of their nodes.
    ends = np.random.default_rng(0).permutation(np.column_stack(triu(graph.adjacency).nonzero()))
    return pd.DataFrame(index=range(graph.node_count)), ends


@contextmanager
def serving(key, graphs, heap="2g"):
    """Run on a copy of the database, so that every run writes to nodes that have no results yet.

    `graphs` has, for each label, a function that returns the nodes' properties and the relationships' ends.
    """
    settings = {"dbms.security.procedures.unrestricted": "gds.*"}
    with TemporaryDirectory() as folder:
        home = shutil.copytree(_database(key, graphs), Path(folder, "home"))
        with (
            sandbox.running(RELEASE, home=home, heap=heap, settings=settings, plugins=[_gds_jars()]) as server,
            neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver,
            driver.session(notifications_min_severity="OFF") as session,
        ):
            _jcmd(server, "VM.log", "output=gc.log", "what=gc")
            yield server, session


def _database(key, graphs):
    """Return a sandbox's home that holds the graphs, made once by Neo4j's bulk importer."""
    kept = _CACHE / f"benchmark-gds-{RELEASE.version}-{key}-{chosen_set()}"
    if kept.is_dir():
        return kept
    _CACHE.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=_CACHE) as folder:
        home, files = Path(folder, "home"), []
        with sandbox.running(RELEASE, home=home):
            pass
        for name, make in graphs.items():
            properties, ends = make()
            nodes, links = Path(folder, f"{name}-nodes.csv"), Path(folder, f"{name}-links.csv")
            pd.DataFrame(properties).to_csv(nodes, index_label=f"number:ID({name})")
            pd.DataFrame(ends).to_csv(links, header=[f":START_ID({name})", f":END_ID({name})"], index=False)
            files += [f"--nodes={name}={nodes}", f"--relationships={name}={links}"]
        admin = [RELEASE.java(), "-cp", RELEASE.folder / "*", "org.neo4j.cli.AdminTool"]
        options = ["database", "import", "full", "--overwrite-destination", "--id-type=integer", *files]
        environment = {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")}
        subprocess.run([*admin, *options], check=True, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        home.rename(kept)
    return kept


def _gds_jars():
    """Return a folder of GDS's JARs, without the libraries that Neo4j has already."""
    kept = _CACHE / f"benchmark-gds-{GDS_VERSION}-jars"
    if kept.is_dir():
        return kept
    dependencies = "".join(
        f"<dependency><groupId>org.neo4j.gds</groupId><artifactId>{module}</artifactId>"
        f"<version>{GDS_VERSION}</version></dependency>"
        for module in _MODULES
    )
    with TemporaryDirectory(dir=_CACHE) as folder:
        Path(folder, "pom.xml").write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>graphkit</groupId><artifactId>benchmark</artifactId>"
            f"<version>0</version><dependencies>{dependencies}</dependencies></project>"
        )
        goal = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
        options = ["--batch-mode", "--quiet", "-DoutputDirectory=jars", "-DincludeScope=runtime"]
        subprocess.run(["mvn", *options, goal], cwd=folder, check=True)
        present = {_artifact(jar) for jar in RELEASE.folder.glob("*.jar")}
        for jar in Path(folder, "jars").glob("*.jar"):
            if _artifact(jar) in present and not jar.stem.endswith(GDS_VERSION):
                jar.unlink()
        Path(folder, "jars").rename(kept)
    return kept


def _artifact(jar):
    return re.split(r"-\d", jar.name)[0]


TABLES = [beside_gds, profile]
