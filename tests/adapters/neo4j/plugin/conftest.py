import re

import networkx as nx
import pytest

from graphkit_adapters.neo4j.plugin.install import SETTINGS
from tests.stores import Neo4j


@pytest.fixture
def club(driver):
    store = Neo4j(driver)
    store.load_networkx(nx.karate_club_graph())
    return store


@pytest.fixture
def configure(server):
    """Change the plugin's settings for one test."""
    path = server.home / "plugins" / SETTINGS
    original = path.read_text()

    def change(key, value):
        path.write_text(re.sub(rf"(?m)^{key}=.*", f"{key}={value}", path.read_text()))

    yield change
    path.write_text(original)
