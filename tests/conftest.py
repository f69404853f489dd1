import os
from pathlib import Path

import neo4j
import pytest
from hypothesis import HealthCheck, settings

from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.plugin.jar import find_compiler
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, MissingPrerequisite, Release

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=60, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure():
    """Keep BLAS's spinning threads and the JVM's optimiser from taking time that the test processes need."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"A skip fails in CI: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    if not os.environ.get("GRAPHKIT_DATA"):
        pytest.skip("GRAPHKIT_DATA does not name a folder of reference graphs")
    return Path(os.environ["GRAPHKIT_DATA"])


@pytest.fixture(scope="session")
def release():
    """The release named by GRAPHKIT_TEST_NEO4J, or the default one."""
    chosen = Release(os.environ.get("GRAPHKIT_TEST_NEO4J", DEFAULT_VERSION))
    try:
        chosen.java()
        chosen.fetch()
        find_compiler()
    except MissingPrerequisite as missing:
        pytest.skip(str(missing))
    return chosen


@pytest.fixture(scope="session")
def server(release):
    with sandbox.running(release) as running:
        yield running


@pytest.fixture(scope="session")
def _driver(server):
    with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
        yield driver


@pytest.fixture
def driver(_driver, server, monkeypatch):
    """A driver for an empty database, whose credentials are also in the environment."""
    _driver.execute_query("MATCH (node) DETACH DELETE node")
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("NEO4J_DATABASE", raising=False)
    return _driver


@pytest.fixture
def cypher(driver):
    """Run a query and return its rows. A deprecation notice fails the test."""

    def run(query, **parameters):
        records, summary, _ = driver.execute_query(query, parameters)
        assert not [status for status in summary.gql_status_objects if status.raw_classification == "DEPRECATION"]
        return [row.values() for row in records]

    return run


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "pymetis" in getattr(item, "fixturenames", ()):
            item.extra_keyword_matches.add("pymetis")  # This lets -k leave out all that need it.
        for fixture, server in {"release": "neo4j", "client": "dask"}.items():
            if fixture in getattr(item, "fixturenames", ()) or item.get_closest_marker(server):
                item.add_marker(server)
                item.add_marker(pytest.mark.xdist_group(server))  # so that only one test process starts it


@pytest.fixture(scope="session")
def client():
    import dask

    from tests.clusters import local_cluster

    # The cluster outlives its tests, and Dask's watch on itself would take processor time from all that follow.
    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    with dask.config.set(quiet), local_cluster() as running:
        yield running
