"""What a command loads, and how it begins."""

import ast
import os
import pickle
import pydoc
import subprocess
import sys
from pathlib import Path

import pytest

import graphkit as gk
from tests.commands import graphkit, script

SLOW = {"dask", "faiss", "igraph", "jinja2", "matplotlib", "meshio", "neo4j", "networkx", "pandas", "pyarrow", "rich"}
SLOW |= {"sklearn", "scipy.linalg", "scipy.optimize", "scipy.spatial", "scipy.stats", "numba.np.linalg"}
METHODS = {"analysis", "communities", "distributed", "embedding", "partitioning", "robustness", "viz", "walks"}
FILES = {
    "a.graph": "4 3\n2\n1 3\n2 4\n3\n",
    "a.abc": "a b 1\nb c 1\n",
    "a.mci": "(mclheader\nmcltype matrix\ndimensions 2x2\n)\n(mclmatrix\nbegin\n0 1:1 $\n1 0:1 $\n)\n",
}


def python(code, *arguments, **settings):
    return subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, check=False, **settings)


@pytest.mark.parametrize(
    ("line", "needed"),
    [
        ("graphkit leiden a.graph -o nodes.csv --overwrite", {"graphkit.communities"}),
        ("graphkit-gpmetis a.graph 2", {"graphkit.partitioning"}),
        ("graphkit-mcl a.mci", {"graphkit.communities"}),
        ("graphkit-mcl a.abc --abc", {"graphkit.communities", "pyarrow"}),
    ],
)
def test_a_command_imports_only_what_its_job_needs(line, needed, tmp_path):
    for name, content in FILES.items():
        (tmp_path / name).write_text(content)
    (tmp_path / "sitecustomize.py").write_text("import atexit, sys\natexit.register(lambda: print(*sys.modules))\n")
    program, *arguments = line.split()
    for _ in range(2):  # The first run may have to compile.
        outcome = graphkit(*arguments, program=program, cwd=tmp_path, PYTHONPATH=str(tmp_path))
        assert outcome.returncode == 0, outcome.stderr
        if "numba.np.linalg" not in (modules := set(outcome.stdout.splitlines()[-1].split())):
            break
    # Older releases of SciPy load scipy.linalg with scipy.sparse.
    modules -= set(python("import sys, scipy.sparse; print(*sys.modules)", text=True).stdout.split())
    assert modules & (SLOW | {f"graphkit.{method}" for method in METHODS}) == needed


@pytest.mark.parametrize("program", ["graphkit", "graphkit-gpmetis", "graphkit-mpmetis", "graphkit-mcl"])
@pytest.mark.parametrize("library", ["click", "numpy"])
def test_ctrl_c_during_the_imports_prints_no_traceback(program, library, tmp_path):
    (tmp_path / f"{library}.py").write_text("raise KeyboardInterrupt")
    outcome = graphkit("--help", program=program, PYTHONPATH=str(tmp_path))
    assert (outcome.returncode, outcome.stderr) == (130, "Interrupted.\n")


@pytest.mark.slow
def test_only_a_run_that_compiles_says_why_it_waits(tmp_path):
    (tmp_path / "a.graph").write_text(FILES["a.graph"])
    command, environment = [script(), "components", "a.graph"], os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    first, second = (
        subprocess.run(command, capture_output=True, check=True, cwd=tmp_path, env=environment) for _ in "12"
    )
    assert first.stderr.count(b"Compiling kernels") == 1
    assert (second.stdout, second.stderr) == (first.stdout, b"")


def test_type_checkers_help_and_dir_see_every_public_name():
    imports = [node for node in ast.walk(ast.parse(Path(gk.__file__).read_text())) if isinstance(node, ast.ImportFrom)]
    declared = {name.name: node.module for node in imports for name in node.names}
    assert {name: declared[name] for name in gk.__all__} == {
        name: f"graphkit.{module}" for name, module in gk._MODULE_OF.items()
    }
    page = pydoc.render_doc(gk, renderer=pydoc.plaintext)
    assert all(name in dir(gk) and f" {name}(" in page for name in gk.__all__)
    assert not hasattr(gk, "partitions")


def test_an_algorithm_unpickles_in_a_process_that_has_not_loaded_it():
    code = "import pickle, sys, graphkit; assert 'numpy' not in sys.modules; "
    code += "assert pickle.load(sys.stdin.buffer) is graphkit.leiden"
    assert python(code, input=pickle.dumps(gk.leiden)).returncode == 0
