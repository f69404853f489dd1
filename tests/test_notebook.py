"""The example notebook, in a real Jupyter kernel."""

import nbformat
from jupyter_client import AsyncKernelManager
from nbclient import NotebookClient

from tests.manual import ROOT

LONG_CALL = """
import time
from graphkit.runtime import notebook

class SlowPath:
    def __fspath__(self):
        time.sleep(0.05)
        return "edges.csv"

nx.to_pandas_edgelist(novel).to_csv("edges.csv", index=False)
notebook.QUIET_SECONDS, notebook.REFRESH_SECONDS = 0, 0.01
graph = gk.read(SlowPath())
"""


class RecordingClient(NotebookClient):
    """The notebook keeps only a display's last state, so this records the earlier ones."""

    def process_message(self, message, cell, cell_index):
        if message["msg_type"].endswith("display_data"):
            cell.metadata.setdefault("shown", []).append(message["content"]["data"])
        return super().process_message(message, cell, cell_index)


def test_the_example_runs_and_a_long_call_shows_its_progress(tmp_path, monkeypatch):
    for name in ("IPYTHONDIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbformat.read(ROOT / "examples/communities.ipynb", as_version=4)
    notebook.cells.append(nbformat.v4.new_code_cell(LONG_CALL))
    kernel = AsyncKernelManager(ip="127.0.0.1")
    client = RecordingClient(notebook, km=kernel, timeout=600, shutdown_kernel="immediate")
    client.execute(cwd=str(tmp_path), cleanup_kc=True)
    result, groups, picture, written, long_call = (cell for cell in notebook.cells if cell.cell_type == "code")
    assert "LeidenClustering(77 nodes" in result.outputs[-1].data["text/html"]
    assert "Valjean" in groups.outputs[-1].data["text/html"]
    assert "image/png" in picture.outputs[-1].data
    assert "community" in written.outputs[-1].data["text/plain"]
    assert any("</progress> read: Reading" in each.get("text/html", "") for each in long_call.metadata["shown"])
    assert [output.data for output in long_call.outputs] == [{"text/plain": ""}]
