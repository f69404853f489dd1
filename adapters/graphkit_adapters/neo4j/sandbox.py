"""A private Neo4j server with the plugin: loopback only, a generated password, no telemetry or discovery."""

import os
import secrets
import socket
import subprocess
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.install import place
from graphkit_adapters.neo4j.plugin.jar import build_jar
from graphkit_adapters.neo4j.release import Release

_HOST = "127.0.0.1"
_USERNAME = "neo4j"
_FIRST_PASSWORD = "neo4j"
_PASSWORD_FILE = "graphkit-sandbox-password"
_START_SECONDS = 180
_STOP_SECONDS = 60
_JVM_FLAGS = [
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
) -> Iterator[Sandbox]:
    """Run a server for the length of the block. Port 0 picks a free one; with no `home` the data is temporary."""
    java = release.java(java_home)
    release.fetch()
    port = _free_port(port)
    jar = build_jar()
    with ExitStack() as stack:
        home = (home or Path(stack.enter_context(TemporaryDirectory(prefix="graphkit-neo4j-")))).resolve()
        password = _prepare(home, {**_settings(release, port), **(settings or {})})
        place(home / "plugins", jar)
        command = [java, *_JVM_FLAGS, "-cp", str(release.folder / "*"), release.main_class()]
        command += [f"--home-dir={home}", f"--config-dir={home / 'conf'}", "--console-mode"]
        with (home / "console.log").open("wb") as log:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, cwd=home)
        stack.callback(_stop, process)
        sandbox = Sandbox(f"bolt://{_HOST}:{port}", _USERNAME, password, home, process)
        _await_start(sandbox)
        _set_password(sandbox)
        yield sandbox


def failure_from_log(sandbox: Sandbox) -> str:
    """Return why the server stopped, as far as its log tells."""
    lines = _log(sandbox).splitlines()
    return " ".join([line for line in lines if "ERROR" in line or line.startswith("Caused by")][-2:] or lines[-2:])


def _prepare(home: Path, settings: Mapping[str, str]) -> str:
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
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (home / "conf" / "neo4j.conf").write_text("".join(lines), encoding="utf-8")
        return password_file.read_text(encoding="utf-8")
    except OSError as error:
        raise StoreError(f"Cannot use {home}: {error.strerror}.") from None


def _settings(release: Release, port: int) -> dict[str, str]:
    settings = {
        "server.default_listen_address": _HOST,
        "server.bolt.listen_address": f"{_HOST}:{port}",
        "server.bolt.advertised_address": f"{_HOST}:{port}",
        "server.http.enabled": "false",
        "server.https.enabled": "false",
        "server.bolt.telemetry.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.usage_report.enabled": "false",
        "server.memory.pagecache.size": "1g",
        "db.tx_log.preallocate": "false",
    }
    # A key that a release does not know stops it from starting.
    if release.is_at_least(2025, 6):
        settings["db.query.default_language"] = "CYPHER_25"
    if release.is_at_least(2025, 11):
        settings["dbms.fleet_manager.enabled"] = "false"
    if release.is_at_least(2026, 5):
        settings["server.fleet_discovery.enabled"] = "false"
    return settings


def _free_port(port: int) -> int:
    try:
        with socket.create_server((_HOST, port)) as probe:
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
        change = "ALTER CURRENT USER SET PASSWORD FROM $old TO $new"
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
