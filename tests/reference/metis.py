"""The program `gpmetis`."""

import re
import shutil
import subprocess

import pytest

import graphkit as gk


def metis_cut(graph, parts, folder):
    return metis_figure(graph, parts, folder, "Edgecut")


def metis_figure(graph, parts, folder, name, *flags):
    """Return the number that gpmetis prints after `name`."""
    if not shutil.which("gpmetis"):
        pytest.skip("the program gpmetis is not installed")
    path = folder / "reference.graph"
    gk.write(graph, path, overwrite=True)
    output = subprocess.run(
        ["gpmetis", "-ufactor=30", *flags, path, str(parts)], capture_output=True, text=True, check=True
    )
    return int(re.search(rf"{name}: (\d+)", output.stdout)[1])
