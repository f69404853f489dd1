"""Each reader and writer, called from Python."""

from importlib.metadata import entry_points

from benchmarks.survey.readers import READERS
from benchmarks.survey.rows import Row, time_warm
from benchmarks.survey.writers import WRITERS
from graphkit_adapters.files.formats import FORMATS

INTERFACE = "Python"
JOBS = {f"read {name}": make for name, make in READERS.items()} | {
    f"write {name}": make for name, make in WRITERS.items()
}


def check_complete():
    """The Cypher part measures Neo4j, and the files' adapter is measured by format."""
    stores = {each.name for each in entry_points(group="graphkit.adapters")} - {"files", "neo4j"}
    needed = {f"read {name}" for name in stores | {name for name, each in FORMATS.items() if each.read}}
    needed |= {f"write {name}" for name, each in FORMATS.items() if each.write_table or each.write_graph}
    if missing := needed - set(JOBS):
        raise SystemExit(f"The survey has no row for {', '.join(sorted(missing))}.")


def measured(chosen, folder):
    for name, size in chosen:
        pair = JOBS[name](folder, size)
        ours, peer = time_warm(pair.ours, size), time_warm(pair.peer, size)
        yield Row(name, str(pair.input), ours, pair.peer_name, peer, pair.peer_threads)
