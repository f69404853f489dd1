"""The released manuals' code blocks and the released examples still run."""

import re

import pytest

from tests.manual import EXAMPLES, PAGES, blocks_of, example_case, page_case, run_blocks, run_example
from tests.released import RELEASES

# How many code blocks and examples each release had.
COUNTS = {"0.1.0": (26, 9), "0.2.0": (88, 10)}


def code_of(page):
    return [(block.language, block.code) for block in blocks_of(page)]


def page_cases():
    """Return the released pages up to their last changed block, which needs those above it for their names.

    The tests of today's manual run the blocks that have not changed.
    """
    today = {block for page in PAGES for block in code_of(page)}
    for release in RELEASES:
        for page in sorted(release.glob("code/*.md.txt")):
            if changed := [place for place, block in enumerate(code_of(page)) if block not in today]:
                yield page_case(f"{release.name}-{page.stem}", blocks_of(page)[: changed[-1] + 1])


def program_in(path):
    return re.sub(r'(?s)\A""".*?"""\n\n', "", path.read_text("utf-8"))


def example_cases():
    today = set(map(program_in, EXAMPLES))
    released = [path for release in RELEASES for path in sorted(release.glob("code/*.py.txt"))]
    return [example_case(path) for path in released if program_in(path) not in today]


@pytest.mark.parametrize("release", RELEASES, ids=lambda release: release.name)
def test_no_fixture_is_lost(release):
    blocks = [block for page in release.glob("code/*.md.txt") for block in blocks_of(page)]
    assert (len(blocks), len(list(release.glob("code/*.py.txt")))) == COUNTS[release.name]


@pytest.mark.parametrize("blocks", list(page_cases()))
@pytest.mark.slow
def test_blocks_that_left_the_manual(blocks, request):
    run_blocks(blocks, request)


@pytest.mark.parametrize("path", example_cases())
@pytest.mark.slow
def test_examples_that_have_changed(path, request):
    assert run_example(path, request)
