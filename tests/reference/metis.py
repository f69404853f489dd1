"""The program `gpmetis`."""

import re
import shutil
import subprocess

import pytest

import graphkit as gk


def metis_cut(graph, parts, folder):
    if not shutil.which("gpmetis"):
        pytest.skip("the program gpmetis is not installed")
    path = folder / "reference.graph"
    gk.write(graph, path, overwrite=True)
    output = subprocess.run(["gpmetis", "-ufactor=30", path, str(parts)], capture_output=True, text=True, check=True)
    return int(re.search(r"Edgecut: (\d+)", output.stdout)[1])
