"""Put the plugin into a Neo4j installation. Neo4j's own files are left as they are."""

import re
import subprocess
import sys
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from graphkit.io.atomic import replacing
from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.account import other_account
from graphkit_adapters.neo4j.plugin.jar import build_jar
from graphkit_adapters.neo4j.plugin.kernels import SHARED_CACHE
from graphkit_adapters.neo4j.plugin.layout import find_layout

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


def install(home: Path | None, user: str | None = None, compiles: bool = True) -> Iterator[str]:
    """Yield a line for each step, and for anything left to do. The plugin is placed once it is known to work."""
    try:
        layout = find_layout(home)
        account = other_account(layout, user)
        checked = account if account and account.can_be_checked else None
        if checked:
            checked.check_python()
        jar = build_jar(layout.lib if any(layout.lib.glob("neo4j-procedure-api*.jar")) else None)
        if compiles:
            yield "Compiling the kernels, which takes a minute or two the first time..."
            # The worker prefers the shared cache wherever there is one.
            yield _compile(SHARED_CACHE if account or SHARED_CACHE.exists() else None)
        if checked and SHARED_CACHE.exists():
            checked.check_readable([*SHARED_CACHE.glob("kernels/*.nbc")], f"the kernels in {SHARED_CACHE}")
        lines = place(layout.plugins, jar)
        yield from lines
        if checked:
            checked.check_readable([layout.plugins / JAR, layout.plugins / SETTINGS], f"the plugin in {layout.plugins}")
    except OSError as error:
        raise StoreError(f"Cannot install into {error.filename or home}: {error.strerror}.") from None
    if checked:
        yield f"Neo4j's user, {checked.name}, can run the plugin."
    elif account:
        yield f"Not checked: whether Neo4j's user, {account.name}, can run {sys.executable}. Install as root to check."
    allowed = layout.config.get("dbms.security.procedures.allowlist", "*").split(",")
    if not any(fnmatchcase("graphkit.list", pattern.strip()) for pattern in allowed):
        yield f"Add graphkit.* to dbms.security.procedures.allowlist in {layout.config_file}, or it will not load."
    if not lines[0].startswith("Unchanged"):
        yield "Restart Neo4j to load the JAR."


def _compile(folder: Path | None) -> str:
    """A failure is reported and no more, since the worker compiles what it lacks."""
    command = [sys.executable, "-P", "-m", "graphkit.cli", "compile", *([str(folder)] if folder else [])]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if run.returncode:
        return f"The kernels are not compiled, so first calls will be slow. {run.stderr.strip()}"
    return run.stdout.strip()


def place(plugins: Path, jar: bytes) -> list[str]:
    """The operator's settings are kept; only the path of Python is brought up to date."""
    if not plugins.is_dir():
        plugins.mkdir(parents=True)
        plugins.chmod(0o755)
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
