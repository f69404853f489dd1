"""The released manual's code blocks and the released examples still run."""

import re
from pathlib import Path

import pytest

from tests.manual import EXAMPLES, PAGES, blocks_of, example_case, page_case, run_blocks, run_example

CODE = Path(__file__).with_name("code")


def page_cases():
    """Today's tests run the blocks that have not changed. A changed block needs those above it, for their names."""
    today = {block for page in PAGES for block in blocks_of(page)}
    for page in sorted(CODE.glob("*.md.txt")):
        blocks = blocks_of(page)
        if changed := [place for place, block in enumerate(blocks) if block not in today]:
            yield page_case(page.stem, blocks[: changed[-1] + 1])


def example_cases():
    today = {re.sub(r'(?s)\A""".*?"""\n\n', "", path.read_text("utf-8")) for path in EXAMPLES}
    return [example_case(path) for path in sorted(CODE.glob("*.py.txt")) if path.read_text("utf-8") not in today]


def test_no_fixture_is_lost():
    assert sum(len(blocks_of(page)) for page in CODE.glob("*.md.txt")) == 26
    assert len(list(CODE.glob("*.py.txt"))) == 9


# A test with no cases would be a skip, which fails in CI.
if changed_pages := list(page_cases()):

    @pytest.mark.parametrize("blocks", changed_pages)
    @pytest.mark.slow
    def test_blocks_that_left_the_manual(blocks, request):
        run_blocks(blocks, request)


if changed_examples := example_cases():

    @pytest.mark.parametrize("path", changed_examples)
    @pytest.mark.slow
    def test_examples_that_have_changed(path, request):
        assert run_example(path, request)
