from pathlib import Path
from tempfile import TemporaryDirectory

from scipy.sparse import triu
from sklearn.metrics import adjusted_rand_score

import graphkit as gk
from benchmarks.inputs import load
from benchmarks.measure import header, measure, measure_program, row


def beside_mcl():
    """Inflation 2, beside `mcl -te 2`. Both read the same file."""
    header("graph", "graphkit", "mcl", "speed-up", "ARI")
    gk.mcl("example:karate")
    for name in ("copter2", "BioGRID", "ca-CondMat"):
        with TemporaryDirectory() as folder:
            path, edges = Path(folder, "graph.abc"), triu(load(name).adjacency).tocoo()
            path.write_text("".join(f"{a}\t{b}\n" for a, b in zip(edges.row, edges.col, strict=True)))
            ours = measure(lambda path=path: gk.mcl(path))
            peer = measure_program("mcl", path, "--abc", "-I", 2, "-te", 2, "-o", "-")
        theirs = {int(node): label for label, line in enumerate(peer.value.splitlines()) for node in line.split()}
        agreement = adjusted_rand_score(ours.value.labels, [theirs[node] for node in ours.value.ids])
        row(name, ours, peer, peer.seconds / ours.seconds, agreement)


TABLES = [beside_mcl]
