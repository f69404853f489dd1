"""Every Python and Cypher block of the manual runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"(?ms)^```(python|cypher)\n(.*?)^```", page.read_text("utf-8"))


def marked(page):
    needs_server = any(language == "cypher" for language, _ in blocks(page))
    return pytest.param(page, id=page.name, marks=[pytest.mark.neo4j] * needs_server)


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks(page)])
def test_code_blocks(page, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for language, code in blocks(page):
        if language == "python":
            exec(code, names)
        else:
            rows = request.getfixturevalue("cypher")(code)
            assert rows or "RETURN" not in code, code


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CONTRIBUTING.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
