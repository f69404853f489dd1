"""The program `gpmetis`."""

import re
import shutil
import subprocess

import pytest


def metis_cut(graph, parts, folder):
    if not shutil.which("gpmetis"):
        pytest.skip("the program gpmetis is not installed")
    rows = (graph.indices[graph.indptr[node] : graph.indptr[node + 1]] + 1 for node in range(graph.node_count))
    path = folder / "reference.graph"
    path.write_text(
        f"{graph.node_count} {graph.edge_count}\n" + "".join(" ".join(map(str, row)) + "\n" for row in rows)
    )
    output = subprocess.run(["gpmetis", "-ufactor=30", path, str(parts)], capture_output=True, text=True, check=True)
    return int(re.search(r"Edgecut: (\d+)", output.stdout)[1])
