"""A Gmsh mesh goes through graphkit's command and through OpenFOAM, which count the same faces between ranks."""

import gzip
import json
import re

import pytest
from click.testing import CliRunner

import graphkit as gk
from graphkit.cli import build
from tests.adapters.files.meshes.test_formats import SAMPLES
from tests.adapters.files.openfoam.test_face_meshes import foam, make_case, write_system

CUBE = SAMPLES / "periodic/periodic_v22.msh.gz"


def make_cyclic(case):
    """gmshToFoam ignores the periodic section, so createPatch pairs the faces by their places."""
    patches = " ".join(
        f"{{ name c{axis}{side}; constructFrom patches; patches ({axis}{side}); "
        f"patchInfo {{ type cyclic; neighbourPatch c{axis}{1 - side}; }} }}"
        for axis in "xyz"
        for side in (0, 1)
    )
    write_system(case, "ascii", createPatchDict=f"pointSync false; patches ({patches});")
    foam(case, "createPatch", "-overwrite")


@pytest.mark.parametrize("is_cyclic", [False, True])
def test_the_processor_faces_are_the_cut_of_the_gmsh_file(is_cyclic, tmp_path):
    (mesh := tmp_path / "mesh.msh").write_bytes(gzip.decompress(CUBE.read_bytes()))
    write_system(tmp_path, "ascii")
    foam(tmp_path, "gmshToFoam", mesh.name)
    if is_cyclic:
        make_cyclic(tmp_path)
    assert (gk.read(tmp_path).adjacency != gk.read(mesh, periodic=is_cyclic).adjacency).nnz == 0
    line = ["partition", str(mesh), "--parts", "3", "--json", "--output", str(tmp_path / "constant/cellDecomposition")]
    line += [] if is_cyclic else ["--no-periodic"]
    figures = json.loads(CliRunner().invoke(build(), line, catch_exceptions=False).stdout)
    totals = re.findall(r"^Number of processor faces = (\d+)", foam(tmp_path, "decomposePar"), re.MULTILINE)
    assert list(map(int, totals)) == [figures["edge_cut"]]
    assert any("processorCyclic" in path.read_text() for path in tmp_path.glob("proc*/*/*/boundary")) == is_cyclic


def test_cyclic_patches_may_be_paired_by_a_group(tmp_path):
    expected = gk.read(make_case(tmp_path, "ascii")).adjacency
    path = tmp_path / "constant/polyMesh/boundary"
    path.write_text(re.sub(r"neighbourPatch +\w+", "coupleGroup sides", path.read_text()))
    assert (gk.read(tmp_path).adjacency != expected).nnz == 0
    path.write_text(path.read_text().replace("coupleGroup sides", "coupleGroup alone", 1))
    with pytest.raises(gk.InvalidInput, match="'left' has no other side"):
        gk.read(tmp_path)
