import re
import signal
import socket
import subprocess
from zipfile import ZipFile

import neo4j
import psutil
import pytest

from graphkit.model.errors import InvalidOption
from graphkit_adapters.neo4j.plugin.jar import find_compiler
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, Release
from graphkit_adapters.neo4j.sandbox import running
from graphkit_adapters.neo4j.sandbox_settings import configuration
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


def plugin(release, folder):
    """Build a JAR whose function tells the heap's size, and whether the JAR is on the JVM's own classpath."""
    (folder / "Probe.java").write_text("""public class Probe {
        @org.neo4j.procedure.UserFunction("probe.facts") public java.util.List<Object> facts() {
            return java.util.List.of(
                Runtime.getRuntime().maxMemory() >> 20, ClassLoader.getSystemResource("Probe.class") != null);
        }}""")
    subprocess.run([find_compiler(), "-proc:none", "-cp", release.folder / "*", folder / "Probe.java"], check=True)
    with ZipFile(folder / "probe.jar", "w") as jar:
        jar.write(folder / "Probe.class", "Probe.class")
    return folder / "probe.jar"


def test_the_command_takes_extras_keeps_its_data_and_stops_its_server(release, tmp_path, tmp_path_factory):
    extras = ["--heap", "400m", "--setting", "db.transaction.timeout=77s"]
    extras += ["--plugin", plugin(release, tmp_path_factory.mktemp("plugin"))]
    command = [script(), "neo4j", "sandbox", "--version", release.version, "--port", "0", "--home", tmp_path]
    for run, stop in enumerate([signal.SIGTERM, signal.SIGINT], start=1):
        with subprocess.Popen(command + (extras if run == 1 else []), stdout=subprocess.PIPE, text=True) as process:
            try:
                given = dict(process.stdout.readline().strip().split("=") for _ in range(3))
                auth = given["NEO4J_USERNAME"], given["NEO4J_PASSWORD"]
                with neo4j.GraphDatabase.driver(given["NEO4J_URI"], auth=auth) as driver:
                    assert driver.execute_query("CREATE () WITH 1 AS one MATCH () RETURN count(*)").records[0][0] == run
                    probes = driver.execute_query("SHOW FUNCTIONS WHERE name = 'probe.facts'").records
                    assert len(probes) == (run == 1)
                    if probes:
                        heap, is_on_classpath = driver.execute_query("RETURN probe.facts()").records[0][0]
                        assert 350 < heap <= 400
                        assert is_on_classpath
                        timeout = driver.execute_query("SHOW SETTINGS 'db.transaction.timeout'").records[0]
                        assert timeout["value"] == "1m17s"
                [java] = psutil.Process(process.pid).children()
            finally:
                process.send_signal(stop)
        assert process.returncode == 0
        assert not java.is_running()


@pytest.mark.parametrize(
    "name",
    [
        "server.default_listen_address",
        "server.bolt.listen_address",
        "dbms.connectors.default_listen_address",
        "dbms.connector.http.enabled",
        "server.https.enabled",
        "Server.HTTP.enabled",
        "server.jvm.additional",
        "server.memory.heap.max_size",
        "dbms.usage_report.enabled",
        "server.fleet_discovery.enabled",
        "dbms.fleet_manager.enabled",
        "dbms.security.auth_enabled",
        "gds.arrow.enabled",
        "internal.dbms.loopback_enabled",
    ],
)
def test_a_setting_that_bears_on_privacy_is_refused_by_name(name):
    with pytest.raises(InvalidOption, match=f"refuses the setting {re.escape(name)}"):
        configuration(Release(DEFAULT_VERSION), 7687, {name: "false"})


def test_a_setting_stays_one_line():
    release = Release(DEFAULT_VERSION)
    for settings in [{"db.a": "1\ndb.b=2"}, {"db.a": "1\rdb.b=2"}, {"db.a=1": "2"}, {"db.\\u0061": "1"}]:
        with pytest.raises(InvalidOption):
            configuration(release, 7687, settings)
    assert "server.directories.import=in\\\\\n" in configuration(release, 7687, {"server.directories.import": "in\\"})


def test_a_bad_heap_or_plugin_is_refused(tmp_path):
    for options in [{"heap": "512"}, {"heap": "1g -ea"}, {"plugins": [tmp_path]}, {"plugins": [tmp_path / "no.jar"]}]:
        with pytest.raises(InvalidOption, match=r"heap|plugin"), running(Release(DEFAULT_VERSION), **options):
            pass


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
