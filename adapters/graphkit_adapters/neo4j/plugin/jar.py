"""Build the plugin's JAR. It is built on demand, so that installing the Python package needs no Java."""

import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from graphkit.model.errors import StoreError
from graphkit_adapters.neo4j.plugin.procedures import java_source
from graphkit_adapters.neo4j.release import DEFAULT_VERSION, MissingPrerequisite, Release

_SOURCES = Path(__file__).with_name("java")


def build_jar(libraries: Path | None = None, strict: bool = False) -> bytes:
    """Compile against the Neo4j JARs in `libraries`, or against the oldest supported release.

    The same sources give the same bytes. `strict` makes every compiler warning an error.
    """
    compiler = find_compiler()
    if libraries is None:
        release = Release(DEFAULT_VERSION)
        release.fetch()
        libraries = release.folder
    with TemporaryDirectory() as folder:
        generated, classes = Path(folder, "Procedures.java"), Path(folder, "classes")
        generated.write_text(java_source(_catalog()), encoding="utf-8")
        # Neo4j's own JARs trip the two lints that are left out.
        lints = ["-Xlint:all,-path,-classfile", "-Werror"] if strict else []
        options = ["--release", "17", "-encoding", "UTF-8", "-proc:none", *lints, "-cp", str(libraries / "*")]
        _run([compiler, *options, "-d", classes, generated, *sorted(_SOURCES.glob("*.java"))], "Compiling the plugin")
        return _zipped(classes)


def find_compiler() -> str:
    home = os.environ.get("JAVA_HOME")
    compiler = (shutil.which("javac", path=Path(home, "bin")) if home else None) or shutil.which("javac")
    if compiler is None:
        raise MissingPrerequisite(
            "Building the plugin needs a JDK, 17 or later: there is no `javac` in JAVA_HOME or on the PATH."
        )
    return compiler


def _catalog() -> dict[str, object]:
    """Return the catalog of the very worker that the plugin will start."""
    catalog: dict[str, object] = json.loads(
        _run([sys.executable, "-P", "-m", "graphkit_adapters.neo4j.plugin.worker", "--describe"], "Starting the worker")
    )
    return catalog


def _run(command: list[str | Path], what: str) -> str:
    run = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if run.returncode:
        advice = " Point JAVA_HOME at the JDK that runs Neo4j." if "wrong version" in run.stderr else ""
        raise StoreError(f"{what} failed.{advice}\n{run.stderr[:2000].strip()}")
    return run.stdout


def _zipped(classes: Path) -> bytes:
    content = io.BytesIO()
    with ZipFile(content, "w") as jar:
        for path in sorted(classes.rglob("*.class")):
            jar.writestr(ZipInfo(path.relative_to(classes).as_posix()), path.read_bytes(), ZIP_DEFLATED)
    return content.getvalue()
