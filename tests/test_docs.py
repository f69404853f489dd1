"""Every code block of the manual runs and prints what the manual shows, and its links and reference are right."""

import re
import runpy

import pytest

from tests.manual import PAGES, ROOT, blocks_of, page_case, run_blocks, runs_the_tests


@pytest.mark.parametrize("blocks", [page_case(page.name, blocks_of(page)) for page in PAGES if blocks_of(page)])
def test_code_blocks(blocks, request):
    run_blocks(blocks, request)


def test_ci_runs_the_readmes_test_command_as_it_stands():
    (command,) = (block.code.strip() for block in blocks_of(ROOT / "README.md") if runs_the_tests(block.code))
    script = (ROOT / ".ci/run").read_text("utf-8")
    assert f"{command} || exit" in script.splitlines()
    assert "PYTEST_ADDOPTS" not in script


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_is_up_to_date():
    maker = runpy.run_path(ROOT / "docs/make_reference.py")
    assert maker["PAGE"].read_text("utf-8") == maker["reference"](), "Run python docs/make_reference.py"
