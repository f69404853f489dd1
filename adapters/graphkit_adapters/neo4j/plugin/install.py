"""Put the plugin into a Neo4j installation. Neo4j's own files are left as they are."""

import os
import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from graphkit.io.atomic import replacing
from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.jar import build_jar

JAR = "graphkit.jar"
SETTINGS = "graphkit.properties"

_DEFAULT_SETTINGS = """# graphkit's settings. A change applies from the next call.

# How many calls compute at once, each in a Python process. Others wait.
maxWorkers=2

# Larger graphs are refused.
maxNodes=10000000
maxRelationships=100000000

# The Python that has graphkit installed. Neo4j's user must be able to run it.
"""


def install(home: Path) -> list[str]:
    """Returns a line for each file, and for anything left to do."""
    if not home.is_dir() or (
        any(home.iterdir()) and not any((home / name).is_dir() for name in ("conf", "lib", "plugins"))
    ):
        raise StoreError(f"{home} is not a Neo4j home: it has no conf, lib or plugins folder.")
    try:
        config = _server_config(home)
        libraries = home / config.get("server.directories.lib", "lib")
        jar = build_jar(libraries if any(libraries.glob("neo4j-procedure-api*.jar")) else None)
        lines = place(home / config.get("server.directories.plugins", "plugins"), jar)
    except OSError as error:
        raise StoreError(f"Cannot install into {error.filename or home}: {error.strerror}.") from None
    allowed = config.get("dbms.security.procedures.allowlist", "*").split(",")
    if not any(fnmatchcase("graphkit.list", pattern.strip()) for pattern in allowed):
        lines.append("Add graphkit.* to dbms.security.procedures.allowlist in neo4j.conf, or Neo4j will not load it.")
    if not lines[0].startswith("Unchanged"):
        lines.append("Restart Neo4j to load the JAR.")
    return lines


def place(plugins: Path, jar: bytes) -> list[str]:
    """The operator's settings are kept; only the path of Python is brought up to date."""
    plugins.mkdir(exist_ok=True)
    path = plugins / SETTINGS
    settings = path.read_text(encoding="utf-8") if path.exists() else _DEFAULT_SETTINGS
    python = "python=" + sys.executable.replace("\\", "\\\\")
    settings, found = re.subn(r"(?m)^\s*?python\s*[=:].*$", lambda _: python, settings)
    settings = settings if found else f"{settings.rstrip()}\n{python}\n"
    return [_put(plugins / JAR, jar), _put(path, settings.encode())]


def _put(path: Path, content: bytes) -> str:
    existed = path.exists()
    if existed and path.read_bytes() == content:
        return f"Unchanged {path}"
    with replacing(path, overwrite=True) as draft:
        draft.write_bytes(content)
        draft.chmod(0o644)  # Neo4j often runs as another user
    return f"{'Updated' if existed else 'Created'} {path}"


def _server_config(home: Path) -> dict[str, str]:
    path = Path(os.environ.get("NEO4J_CONF") or home / "conf", "neo4j.conf")
    text = path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""
    return dict(re.findall(r"(?m)^[ \t]*([\w.]+)[ \t]*=[ \t]*(.*?)[ \t]*$", text))
