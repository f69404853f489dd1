import io
import sys
from pathlib import Path
from zipfile import ZipFile

from graphkit_adapters.neo4j.plugin.jar import build_jar
from tests.commands import graphkit


def test_the_jar_is_thin_and_compiles_without_a_warning(release):
    names = ZipFile(io.BytesIO(build_jar(strict=True))).namelist()
    assert "graphkit/Procedures.class" in names
    assert all(name.startswith("graphkit/") for name in names)


def test_install_says_what_it_changed_and_keeps_the_operators_settings(release, tmp_path):
    (tmp_path / "conf").mkdir()
    (tmp_path / "lib").symlink_to(release.folder)
    config = "server.directories.plugins=extras\ndbms.security.procedures.allowlist=apoc.*\n"
    (tmp_path / "conf/neo4j.conf").write_text(config)
    first = graphkit("neo4j", "install", tmp_path, "--no-compile").stdout
    assert first.count("Created") == 2
    assert "Add graphkit.* to dbms.security.procedures.allowlist" in first
    assert graphkit("neo4j", "install", tmp_path, "--no-compile").stdout.count("Unchanged") == 2

    settings = tmp_path / "extras/graphkit.properties"
    programs = str(Path(sys.executable).parent)  # The command's Python may be there under another name.
    settings.write_text(settings.read_text().replace("maxWorkers=2", "maxWorkers=7").replace(programs, "/moved"))
    assert f"Updated {settings}" in graphkit("neo4j", "install", tmp_path, "--no-compile").stdout
    assert "maxWorkers=7" in settings.read_text()
    assert f"python={programs}/python" in settings.read_text()
    assert (tmp_path / "conf/neo4j.conf").read_text() == config


def test_install_refuses_another_folder_and_names_a_missing_jdk(tmp_path):
    assert "needs a JDK" in graphkit("neo4j", "install", tmp_path, PATH=str(tmp_path), JAVA_HOME="").stderr
    (tmp_path / "thesis.tex").touch()
    assert "not a Neo4j home" in graphkit("neo4j", "install", tmp_path, "--no-compile").stderr
