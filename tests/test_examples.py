import pytest

from tests.manual import EXAMPLES, ROOT, example_case, run_example

EXPECTED = {
    "segment_picture.py": "3 segments",
    "diffusion_beside_pca.py": "Saved",
    "cluster_embeddings.py": "count=4",
    "protein_complexes.py": "recovered",
    "weak_point.py": "takes λ2 from 0.554 to",
    "networkx_communities.py": "Valjean: community 0",
    "igraph_partition.py": "parts=6",
    "neo4j_community_levels.py": "77 characters in",
    "neo4j_write_back.py": "Community 0: 50 characters",
}


@pytest.mark.parametrize("path", [example_case(path) for path in EXAMPLES if not path.name.startswith("mpi")])
def test_example(path, request):
    assert EXPECTED[path.name] in run_example(path, request)


def test_the_heat_equation_on_real_ranks_equals_the_serial_solution(request):
    output = run_example(ROOT / "examples/mpi_heat.py", request)
    assert output.startswith("3 ranks")
    assert float(output.split()[-1]) < 1e-13
