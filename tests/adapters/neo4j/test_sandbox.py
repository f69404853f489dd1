import signal
import socket
import subprocess

import neo4j
import psutil
import pytest

from tests.commands import graphkit, script


def test_the_server_is_private(server, cypher):
    sockets = psutil.Process(server.process.pid).net_connections("inet")
    assert {each.laddr.ip.removeprefix("::ffff:") for each in sockets} == {"127.0.0.1"}
    settings = dict(cypher("SHOW SETTINGS YIELD name, value"))
    assert settings["dbms.usage_report.enabled"] == "false"
    assert settings.get("server.fleet_discovery.enabled", "false") == "false"
    with neo4j.GraphDatabase.driver(server.uri) as anonymous, pytest.raises(neo4j.exceptions.AuthError):
        anonymous.verify_connectivity()
    assert server.password not in repr(server)


def test_the_command_keeps_its_data_and_stops_its_server(release, tmp_path):
    command = [script(), "neo4j", "sandbox", "--version", release.version, "--port", "0", "--home", tmp_path]
    for run, stop in enumerate([signal.SIGTERM, signal.SIGINT], start=1):
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
            try:
                given = dict(process.stdout.readline().strip().split("=") for _ in range(3))
                auth = given["NEO4J_USERNAME"], given["NEO4J_PASSWORD"]
                with neo4j.GraphDatabase.driver(given["NEO4J_URI"], auth=auth) as driver:
                    assert driver.execute_query("CREATE () WITH 1 AS one MATCH () RETURN count(*)").records[0][0] == run
                [java] = psutil.Process(process.pid).children()
            finally:
                process.send_signal(stop)
        assert process.returncode == 0
        assert not java.is_running()


def test_missing_java_is_named(tmp_path):
    outcome = graphkit("neo4j", "sandbox", PATH=str(tmp_path), JAVA_HOME="")
    assert outcome.returncode == 1
    assert "needs Java 17" in outcome.stderr


def test_a_busy_port_and_a_foreign_folder_are_refused(release, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        outcome = graphkit("neo4j", "sandbox", "--version", release.version, "--port", busy.getsockname()[1])
    assert "Choose another port" in outcome.stderr
    (tmp_path / "thesis.tex").touch()
    outcome = graphkit("neo4j", "sandbox", "--version", release.version, "--port", 0, "--home", tmp_path)
    assert "holds other files" in outcome.stderr
