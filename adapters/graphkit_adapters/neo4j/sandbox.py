"""A private Neo4j server with the plugin: loopback only, a generated password, no telemetry or discovery."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import is_zipfile

from graphkit.model.errors import InvalidOption, StoreError
from graphkit_adapters.neo4j.plugin.install import JAR, place
from graphkit_adapters.neo4j.plugin.jar import build_jar
from graphkit_adapters.neo4j.release import Release
from graphkit_adapters.neo4j.sandbox_settings import HOST, configuration, heap_flags

_LINK_PREFIX = "sandbox-"
_USERNAME = "neo4j"
_FIRST_PASSWORD = "neo4j"
_PASSWORD_FILE = "graphkit-sandbox-password"
_START_SECONDS = 180
_STOP_SECONDS = 60
JVM_FLAGS = [
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    ),
    "--enable-native-access=ALL-UNNAMED",
    "-Dfile.encoding=UTF-8",
]


@dataclass(frozen=True)
class Sandbox:
    uri: str
    username: str
    password: str = field(repr=False)
    home: Path
    process: "subprocess.Popen[bytes]" = field(repr=False)

    @property
    def environment(self) -> dict[str, str]:
        return {"NEO4J_URI": self.uri, "NEO4J_USERNAME": self.username, "NEO4J_PASSWORD": self.password}


@contextmanager
def running(
    release: Release,
    port: int = 0,
    home: Path | None = None,
    java_home: Path | None = None,
    settings: Mapping[str, str] | None = None,
    heap: str | None = None,
    plugins: Iterable[Path] = (),
) -> Iterator[Sandbox]:
    """Run a server for the length of the block. Port 0 picks a free one; with no `home` the data is temporary.

    `heap` is a size such as "512m", and `plugins` are JARs or folders of them. Of the `settings`, one that could make
    the server less private is refused.
    """
    flags, extra_jars = [*JVM_FLAGS, *heap_flags(heap)], _plugin_jars(plugins)
    java = release.java(java_home)
    port = _free_port(port)
    config = configuration(release, port, settings or {})
    release.fetch()
    jar = build_jar()
    with ExitStack() as stack:
        home = (home or Path(stack.enter_context(TemporaryDirectory(prefix="graphkit-neo4j-")))).resolve()
        password = _prepare(home, config)
        place(home / "plugins", jar)
        _link_plugins(home / "plugins", extra_jars)
        # Neo4j's own launcher puts plugins on the classpath too, and those that extend the kernel need that.
        classpath = os.pathsep.join(str(folder / "*") for folder in (release.folder, home / "plugins"))
        command = [java, *flags, "-cp", classpath, release.main_class()]
        command += [f"--home-dir={home}", f"--config-dir={home / 'conf'}", "--console-mode"]
        with (home / "console.log").open("wb") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home)
        stack.callback(_stop, process)
        sandbox = Sandbox(f"bolt://{HOST}:{port}", _USERNAME, password, home, process)
        _await_start(sandbox)
        _set_password(sandbox)
        yield sandbox


def failure_from_log(sandbox: Sandbox) -> str:
    """Return why the server stopped, as far as its log tells."""
    lines = _log(sandbox).splitlines()
    return " ".join([line for line in lines if "ERROR" in line or line.startswith("Caused by")][-2:] or lines[-2:])


def _prepare(home: Path, config: str) -> str:
    """Write the settings, and return this home's password."""
    password_file = home / _PASSWORD_FILE
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not password_file.exists():
            if any(home.iterdir()):
                raise StoreError(f"{home} holds other files. Give the sandbox an empty folder, or one that it made.")
            password_file.touch(mode=0o600)
            password_file.write_text(secrets.token_hex(16), encoding="utf-8")
        (home / "conf").mkdir(exist_ok=True)
        (home / "conf" / "neo4j.conf").write_text(config, encoding="utf-8")
        return password_file.read_text(encoding="utf-8")
    except OSError as error:
        raise StoreError(f"Cannot use {home}: {error.strerror}.") from None


def _plugin_jars(plugins: Iterable[Path]) -> list[Path]:
    jars: dict[str, Path] = {}
    for given in map(Path, plugins):
        found = sorted(given.glob("*.jar")) if given.is_dir() else [given]
        if not found or not all(jar.suffix == ".jar" and is_zipfile(jar) for jar in found):
            raise InvalidOption(f"The plugin {given} is neither a JAR nor a folder of JARs.")
        for jar in found:
            if jar.name == JAR or jars.setdefault(jar.name, jar.resolve()) != jar.resolve():
                raise InvalidOption(f"The sandbox already has a plugin named {jar.name}.")
    return list(jars.values())


def _link_plugins(folder: Path, jars: list[Path]) -> None:
    """Link this run's plugins in place of an earlier run's. JARs that were copied in by hand stay."""
    for link in folder.glob(f"{_LINK_PREFIX}*"):
        if link.is_symlink():
            link.unlink()
    for number, jar in enumerate(jars):
        (folder / f"{_LINK_PREFIX}{number}-{jar.stem}.jar").symlink_to(jar)


def _free_port(port: int) -> int:
    try:
        with socket.create_server((HOST, port)) as probe:
            return int(probe.getsockname()[1])
    except OSError as error:
        raise StoreError(
            f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another port."
        ) from None


def _await_start(sandbox: Sandbox) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while " Started." not in _log(sandbox):
        if sandbox.process.poll() is not None:
            raise StoreError(f"Neo4j stopped while starting. {failure_from_log(sandbox)}")
        if time.monotonic() > deadline:
            raise StoreError(f"Neo4j did not start within {_START_SECONDS} s. {failure_from_log(sandbox)}")
        time.sleep(0.1)


def _set_password(sandbox: Sandbox) -> None:
    import neo4j

    with neo4j.GraphDatabase.driver(sandbox.uri, auth=(_USERNAME, _FIRST_PASSWORD)) as driver:
        # A short db.transaction.timeout must not stop the server's first query, which is slow.
        change = neo4j.Query("ALTER CURRENT USER SET PASSWORD FROM $old TO $new", timeout=0)
        with suppress(neo4j.exceptions.AuthError):  # an earlier run in this home has set it
            driver.execute_query(change, old=_FIRST_PASSWORD, new=sandbox.password, database_="system")
        if not driver.verify_authentication((_USERNAME, sandbox.password)):
            raise StoreError(f"The server's password is not the one in {sandbox.home / _PASSWORD_FILE}.")


def _log(sandbox: Sandbox) -> str:
    return (sandbox.home / "console.log").read_text(encoding="utf-8", errors="replace")


def _stop(process: "subprocess.Popen[bytes]") -> None:
    process.terminate()
    try:
        process.wait(_STOP_SECONDS)
    finally:  # too slow, or a second Ctrl-C
        process.kill()
        process.wait()
