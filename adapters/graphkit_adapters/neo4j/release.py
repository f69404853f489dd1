"""A Neo4j release's JARs, resolved through Maven and cached."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZipFile

from platformdirs import user_cache_path

from graphkit.model.errors import InvalidOption, StoreError

DEFAULT_VERSION = "5.26.30"

_MAIN_CLASSES = ("org.neo4j.server.Neo4jCommunity", "org.neo4j.server.CommunityEntryPoint")
_COPY_DEPENDENCIES = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_POM = """<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <groupId>graphkit</groupId><artifactId>sandbox</artifactId><version>0</version>
  <dependencies><dependency>
    <groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{version}</version>
  </dependency></dependencies>
</project>"""


class MissingPrerequisite(StoreError):
    """Java or Maven is absent, or too old."""


@dataclass(frozen=True)
class Release:
    version: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"\d+\.\d+\.\d+", self.version) or not self.is_at_least(5, 26):
            raise InvalidOption(
                f"The version must be a Neo4j release from 5.26 on, such as {DEFAULT_VERSION}, not {self.version!r}."
            )

    def is_at_least(self, major: int, minor: int) -> bool:
        return tuple(map(int, self.version.split(".")[:2])) >= (major, minor)

    @property
    def folder(self) -> Path:
        return user_cache_path("graphkit") / "neo4j" / self.version

    def java(self, java_home: Path | None = None) -> str:
        """Return the `java` of `java_home`, of JAVA_HOME, or on the PATH, if it is new enough."""
        needed = 21 if self.is_at_least(2025, 1) else 17
        home = java_home or os.environ.get("JAVA_HOME")
        java = shutil.which("java", path=Path(home, "bin") if home else None)
        if java is None:
            where = f"in {home}" if home else "on the PATH"
            raise MissingPrerequisite(f"Neo4j {self.version} needs Java {needed}, and there is no `java` {where}.")
        banner = subprocess.run([java, "-version"], capture_output=True, text=True, check=False).stderr
        found = re.search(r'version "(\d+)', banner)
        if not found or int(found[1]) < needed:
            raise MissingPrerequisite(
                f"Neo4j {self.version} needs Java {needed} or later, which {java} is not. Point JAVA_HOME at one."
            )
        return java

    def fetch(self) -> None:
        if self.folder.is_dir():
            return
        maven = shutil.which("mvn")
        if maven is None:
            raise MissingPrerequisite("Fetching Neo4j needs Maven, and there is no `mvn` on the PATH.")
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=self.folder.parent) as work:
            Path(work, "pom.xml").write_text(_POM.format(version=self.version), encoding="utf-8")
            command = [
                maven,
                "--batch-mode",
                "--quiet",
                _COPY_DEPENDENCIES,
                "-DoutputDirectory=jars",
                "-DincludeScope=runtime",
            ]
            run = subprocess.run(command, cwd=work, capture_output=True, text=True, errors="replace", check=False)
            if run.returncode:
                cause = (run.stdout + run.stderr).strip().partition("\n")[0]
                raise StoreError(f"Maven could not resolve org.neo4j:neo4j:{self.version}. {cause}")
            if not self.folder.is_dir():  # another process may have been quicker
                Path(work, "jars").rename(self.folder)

    def main_class(self) -> str:
        with ZipFile(self.folder / f"neo4j-{self.version}.jar") as jar:
            present = {name.removesuffix(".class").replace("/", ".") for name in jar.namelist()}
        return next((name for name in _MAIN_CLASSES if name in present), _MAIN_CLASSES[0])
