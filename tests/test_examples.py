import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"
EXPECTED = {
    "segment_picture.py": "3 segments",
    "diffusion_beside_pca.py": "Saved",
    "cluster_embeddings.py": "count=4",
    "protein_complexes.py": "recovered",
    "weak_point.py": "takes λ2 from 0.554 to",
    "networkx_communities.py": "Valjean: community 0",
    "igraph_partition.py": "parts=6",
    "neo4j_write_back.py": "Community 0: 50 characters",
}


@pytest.mark.parametrize("name", sorted(path.name for path in EXAMPLES.glob("*.py") if not path.name.startswith("mpi")))
def test_example(name, request, capsys, tmp_path, monkeypatch):
    if name.startswith("neo4j"):
        request.getfixturevalue("driver")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", [name])
    runpy.run_path(EXAMPLES / name, run_name="__main__")
    assert EXPECTED[name] in capsys.readouterr().out


def test_the_heat_equation_on_real_ranks_equals_the_serial_solution():
    # Open MPI's launcher listens on every interface, so it gets a network of its own, with loopback alone.
    private = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    if (
        not shutil.which("unshare")
        or subprocess.run([*private, "mpiexec", "--version"], capture_output=True, check=False).returncode
    ):
        pytest.skip("needs mpiexec, ip and unshare")
    open_mpi = {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        "OMPI_MCA_rmaps_base_oversubscribe": "1",
        "OMPI_MCA_btl": "self,vader",
    }
    command = [*private, "mpiexec", "-n", "3", sys.executable, EXAMPLES / "mpi_heat.py"]
    output = subprocess.run(command, capture_output=True, text=True, check=True, env=os.environ | open_mpi).stdout
    assert output.startswith("3 ranks")
    assert float(output.split()[-1]) < 1e-13
