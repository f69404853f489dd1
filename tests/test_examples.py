import runpy
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
EXPECTED = {
    "networkx_communities.py": "Valjean: community 0",
    "igraph_partition.py": "parts=6",
    "neo4j_write_back.py": "Community 0: 50 characters",
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py")))
def test_example(name, request, capsys, tmp_path, monkeypatch):
    if name.startswith("neo4j"):
        request.getfixturevalue("driver")
    monkeypatch.chdir(tmp_path)
    runpy.run_path(EXAMPLES / name, run_name="__main__")
    assert EXPECTED[name] in capsys.readouterr().out
