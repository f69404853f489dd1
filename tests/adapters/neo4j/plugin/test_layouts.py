"""`install` on each layout, under a temporary root. Run by root, the servers run as the user nobody."""

import os
import pwd
import shutil
import site
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import neo4j
import psutil
import pytest
from platformdirs import user_cache_path

from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j import sandbox
from graphkit_adapters.neo4j.plugin.layout import find_layout
from tests.manual import ROOT

HOME = "var/lib/neo4j"
# Each layout has its home, conf, lib and plugins. The tarball's are moved by NEO4J_CONF and by a setting.
LAYOUTS = {
    "tarball": ("opt/neo4j", "srv/conf", "opt/neo4j/lib", "opt/neo4j/extras"),
    "package": (HOME, "etc/neo4j", "usr/share/neo4j/lib", f"{HOME}/plugins"),
    "image": (HOME, f"{HOME}/conf", f"{HOME}/lib", f"{HOME}/plugins"),
}
IS_ROOT = os.geteuid() == 0
NOBODY = pwd.getpwnam("nobody")
AS_SERVER = {"user": NOBODY.pw_uid, "group": NOBODY.pw_gid, "extra_groups": []} if IS_ROOT else {}


@pytest.fixture(autouse=True)
def _no_neo4j_variables(monkeypatch):
    for name in ("NEO4J_CONF", "NEO4J_HOME", "NUMBA_CACHE_DIR"):
        monkeypatch.delenv(name, raising=False)


def lay_out(root, name):
    folders = home, conf, _, _ = [root / each for each in LAYOUTS[name]]
    for folder in [*folders, home / "data", home / "logs", home / "run"]:
        folder.mkdir(parents=True, exist_ok=True)
    (conf / "neo4j.conf").write_text("server.directories.plugins=extras\n" if name == "tarball" else "")
    if name == "image":
        (root / "startup").mkdir()
        (root / "startup/docker-entrypoint.sh").touch()
    return folders


def link_or_copy(source, target):
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


@pytest.fixture(scope="module")
def public():
    with TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        yield Path(folder)


@pytest.fixture(scope="module")
def python(public):
    """An environment as in /opt. It shares this one's packages, on the system's Python, which any user can run."""
    base = shutil.which(f"python3.{sys.version_info.minor}", path="/usr/bin") or sys.executable
    subprocess.run([base, "-m", "venv", "--without-pip", public / "venv"], check=True)
    [packages] = public.glob("venv/lib/*/site-packages")
    folders = [
        ROOT,
        ROOT / "adapters",
        *site.getsitepackages(),
        *filter(lambda each: "site-packages" in each, sys.path),
    ]
    (packages / "shared.pth").write_text("\n".join(map(str, folders)))
    if (compiled := user_cache_path("graphkit") / "kernels").is_dir():  # This saves compiling them again.
        shutil.copytree(compiled, public / "venv/share/graphkit/kernels")
    return public / "venv/bin/python"


def install(python, *arguments, **environment):
    command = [python, "-P", "-m", "graphkit.cli", "neo4j", "install", *arguments]
    return subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, check=False)


@pytest.fixture(scope="module")
def compiled(python, public, release):
    (public / "empty").mkdir()
    outcome = install(python, public / "empty", *["--user", "nobody"] * IS_ROOT)
    assert "The kernels are compiled" in outcome.stdout, outcome.stdout + outcome.stderr
    return public / "venv/share/graphkit"


@pytest.mark.parametrize("name", LAYOUTS)
def test_a_server_loads_what_install_placed(name, release, public, python, compiled):
    home, conf, lib, plugins = lay_out(public / name, name)
    for jar in release.folder.iterdir():
        link_or_copy(jar, lib / jar.name)
    port = sandbox._free_port(0)
    with (conf / "neo4j.conf").open("a") as file:
        file.write(sandbox.configuration(release, port, {"server.memory.pagecache.size": "16m"}))
    if IS_ROOT:
        for folder in (home, home / "data", home / "logs", home / "run"):
            os.chown(folder, NOBODY.pw_uid, NOBODY.pw_gid)
    variables = {"tarball": {"NEO4J_CONF": str(conf)}, "image": {"NEO4J_HOME": str(home)}}.get(name, {})
    given = {"tarball": [home], "package": [lib.parent], "image": []}[name]
    outcome = install(python, *given, "--no-compile", **variables)
    assert f"Created {plugins / 'graphkit.jar'}" in outcome.stdout, outcome.stderr
    assert ("nobody, can run the plugin" in outcome.stdout) == IS_ROOT

    command = [release.java(), *sandbox.JVM_FLAGS, "-cp", lib / "*", release.main_class()]
    command += [f"--home-dir={home}", f"--config-dir={conf}", "--console-mode"]
    with (home / "console.log").open("wb") as log:
        environment = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
        process = subprocess.Popen(command, stdout=log, stderr=log, cwd=home, env=environment, **AS_SERVER)
    try:
        server = sandbox.Sandbox(f"bolt://127.0.0.1:{port}", "neo4j", "for this test", home, process)
        sandbox._await_start(server)
        sandbox._set_password(server)
        with neo4j.GraphDatabase.driver(server.uri, auth=(server.username, server.password)) as driver:
            driver.execute_query("CREATE ()-[:R]->()-[:R]->(), ()-[:R]->()")
            rows = driver.execute_query("CALL graphkit.leiden.stream({}) YIELD community RETURN DISTINCT community")
        assert len(rows.records) == 2
        assert psutil.Process(process.pid).children()
        assert not (home / "cache/graphkit").exists(), "The worker compiled kernels of its own."
    finally:
        process.kill()
        process.wait()


def test_what_neo4js_user_cannot_use_is_refused(python, public, compiled):
    if not IS_ROOT:
        pytest.skip("only root can act as another user")
    (home := public / "refused").mkdir()
    for folder, problem in [(public / "venv", "cannot run graphkit"), (compiled, "cannot read the kernels")]:
        folder.chmod(0o700)
        outcome = install(python, home, "--user", "nobody", "--no-compile")
        folder.chmod(0o755)
        assert f"nobody, {problem}" in outcome.stderr
        assert not any(home.iterdir())


@pytest.mark.parametrize("given", [HOME, "usr/share/neo4j", "etc/neo4j"])
def test_any_folder_of_a_package_names_it(tmp_path, given):
    _, conf, lib, plugins = lay_out(tmp_path, "package")
    layout = find_layout(tmp_path / given)
    assert (layout.config_file.parent, layout.lib, layout.plugins) == (conf, lib, plugins)
    (conf / "neo4j.conf").write_text(f"#server.directories.plugins=a\r\nserver.directories.plugins = {tmp_path}/b\r\n")
    assert find_layout(tmp_path / given).plugins == tmp_path / "b"


def test_the_image_prefers_a_variable_and_then_a_mounted_folder(tmp_path, monkeypatch):
    home, *_ = lay_out(tmp_path, "image")
    (tmp_path / "plugins").mkdir()
    assert find_layout(home).plugins == tmp_path / "plugins"
    monkeypatch.setenv("NEO4J_server_directories_plugins", "extras")
    assert find_layout(home).plugins == home / "extras"


def test_a_layout_that_cannot_be_told_is_refused(tmp_path, monkeypatch):
    home, conf, *_ = lay_out(tmp_path, "package")
    (home / "conf").mkdir()
    (home / "conf/neo4j.conf").write_text("server.directories.plugins=$(pwd)")
    with pytest.raises(StoreError, match="whether the server reads"):
        find_layout(home)
    for folder, problem in [(home / "conf", "by a command"), (tmp_path, "there is no")]:
        monkeypatch.setenv("NEO4J_CONF", str(folder))
        with pytest.raises(StoreError, match=problem):
            find_layout(home)
    monkeypatch.setenv("NEO4J_CONF", str(conf))
    assert find_layout(home).plugins == home / "plugins"


def test_an_empty_plugins_folder_is_not_taken_for_a_home(tmp_path):
    (tmp_path / "plugins").mkdir()
    with pytest.raises(StoreError, match="is a plugins folder"):
        find_layout(tmp_path / "plugins")
