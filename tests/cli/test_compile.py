import re
import shutil

import pytest
from platformdirs import user_cache_path

from tests.commands import graphkit
from tests.manual import ROOT


@pytest.mark.slow
def test_compile_reaches_every_kernel(tmp_path):
    """The folder begins with the user's kernels, to save time, and each one that is used leaves a line in a log."""
    shutil.copytree(user_cache_path("graphkit", ensure_exists=True), tmp_path / "cache", ignore=all_but_kernels)
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "sys.addaudithook(lambda event, given: event == 'open' and str(given[0]).endswith('.nbc')"
        f" and print(given[0], file=log))\nlog = open({str(tmp_path / 'log')!r}, 'a', buffering=1)\n"
    )
    outcome = graphkit("compile", tmp_path / "cache", PYTHONPATH=str(tmp_path))
    assert outcome.returncode == 0, outcome.stderr
    used = {tmp_path / line for line in (tmp_path / "log").read_text().splitlines()}
    assert all(file.parent == tmp_path / "cache/kernels" and file.stat().st_mode & 0o004 for file in used)
    declared = {
        ".".join([*file.relative_to(package.parent).with_suffix("").parts, name])
        for package in (ROOT / "graphkit", ROOT / "adapters/graphkit_adapters")
        for file in package.rglob("*.py")
        for name in re.findall(r"(?m)^@(?:kernel|parallel)\ndef (\w+)", file.read_text("utf-8"))
    }
    assert {file.name.partition("-")[0] for file in used} == declared, "Add a job to graphkit/cli/warmup.py."


def all_but_kernels(_, names):
    return [name for name in names if name != "kernels" and not name.endswith(".nbc")]


def test_a_folder_that_cannot_be_written_is_refused(tmp_path):
    (tmp_path / "kernels").touch()
    outcome = graphkit("compile", tmp_path)
    assert outcome.returncode == 1
    assert "Cannot write kernels" in outcome.stderr
