"""Adapters from other distributions, found through real entry points."""

import json

import pytest

import graphkit as gk
from graphkit.cli import build
from graphkit.io import stores

RING = """
from __future__ import annotations
import enum, pathlib
from typing import TYPE_CHECKING, Annotated, Literal, Optional
import numpy as np
from graphkit.adapter import Edges
if TYPE_CHECKING:
    from nowhere import Session

class Colour(enum.Enum):
    RED = 1

def accepts(store: object) -> bool:
    return store == "ring:"

def read(
    store: Session, request, *rest, size: int, step=1, session: Session | None = None, maxDepth: Optional[int] = None,
    tags: list[str] = (), either: int | str = 0, level: Literal[1, 2] = 1, colour: Colour = Colour.RED,
    home: pathlib.Path | None = None, noted: Annotated[float, "text", 3] = 0.0, output: str = "", format: str = "",
    **others,
) -> Edges:
    nodes = np.arange(size)
    seen = repr([maxDepth, list(tags), either, level, colour.name, home and home.name, noted, format])
    return Edges(ids=range(size), sources=nodes, targets=(nodes + step) % size, notes={"seen": seen})
"""
MODULES = {
    "ring": RING,
    "absent": "import nowhere",
    "empty": "",
    "angry": "def accepts(store): raise ValueError(store)\ndef read(store, request): ...",
}


@pytest.fixture(autouse=True)
def installed(tmp_path, monkeypatch):
    for name, text in MODULES.items():
        (tmp_path / f"third_{name}.py").write_text(text)
    (record := tmp_path / "third-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: third\nVersion: 1\n")
    points = "".join(f"{name} = third_{name}\n" for name in MODULES)
    (record / "entry_points.txt").write_text(f"[graphkit.adapters]\n{points}[graphkit.commands]\nx = third_absent:x\n")
    monkeypatch.syspath_prepend(tmp_path)
    stores.adapters.cache_clear()
    yield
    stores.adapters.cache_clear()


def summary(capsys, line):
    build().main(["strong-components", "--json", *line.split()], standalone_mode=False)
    return json.loads(capsys.readouterr().out)


def test_options_of_any_type_work_in_python():
    assert gk.read("ring:", size=5, step=2, session=object(), either="x", home="a").edge_count == 5
    with pytest.raises(gk.InvalidOption, match="size must be a whole number"):
        gk.read("ring:", size="5")
    with pytest.raises(gk.InvalidOption, match="needs the option 'size'"):
        gk.read("ring:")


def test_options_of_any_type_work_in_the_command(capsys):
    flags = "--maxDepth 3 --tags a --either x --level 2 --colour red --home a/b --noted 1.5 --format own"
    found = summary(capsys, f"ring: --size 6 --step 2 {flags}")
    assert found["count"] == 2
    assert found["input"]["seen"] == repr([3, ["a"], "x", 2, "RED", "b", 1.5, "own"])


def test_broken_adapters_are_named_and_the_rest_work(capsys, caplog):
    assert summary(capsys, "example:karate")["node_count"] == 34
    assert "x" not in build().commands
    assert all(name in caplog.text for name in ("'absent'", "'empty'", "third_angry", "'x'"))
    assert "karate" not in caplog.text
