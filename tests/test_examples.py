import numpy as np
import pytest

import graphkit as gk
from tests.adapters.files.meshes.test_periodic import ACROSS_FACES, box, torus
from tests.manual import EXAMPLES, ROOT, example_case, run_example, run_on_three_ranks

EXPECTED = {
    "segment_picture.py": "3 segments",
    "diffusion_beside_pca.py": "Saved",
    "cluster_embeddings.py": "count=4",
    "protein_complexes.py": "recovered",
    "weak_point.py": "takes λ2 from 0.554 to",
    "networkx_communities.py": "Valjean: community 0",
    "igraph_partition.py": "parts=6",
    "neo4j_community_levels.py": "77 characters in",
    "neo4j_write_back.py": "Community 0: 22 characters",
}


@pytest.mark.parametrize("path", [example_case(path) for path in EXAMPLES if not path.name.startswith("mpi")])
def test_example(path, request):
    assert EXPECTED[path.name] in run_example(path, request)


def test_the_heat_equation_on_real_ranks_equals_the_serial_solution(request):
    output = run_example(ROOT / "examples/mpi_heat.py", request)
    assert output.startswith("3 ranks")
    assert float(output.split()[-1]) < 1e-13


def test_heat_crosses_periodic_faces_from_the_files_alone(tmp_path):
    shape, axes = (40, 3, 2), (0, 1)
    gk.decompose(box(shape, axes), np.arange(240) // 80, output=tmp_path)
    output = run_on_three_ranks(ROOT / "examples/mpi_heat.py", tmp_path)
    faces = torus(shape, axes, ACROSS_FACES)
    step = np.eye(240) + 0.05 * (faces - np.diag(faces.sum(axis=1)))
    heat = np.linalg.matrix_power(step, 200)[:, ::100].sum(axis=1)
    assert float(output.split()[-1]) == pytest.approx(np.linalg.norm(heat), rel=1e-12)
