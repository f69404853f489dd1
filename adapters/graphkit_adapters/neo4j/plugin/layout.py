"""Where a Neo4j installation keeps its files: a tarball, the Debian or RPM package, or the Docker image."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from graphkit.model.errors import StoreError

_PACKAGE_HOME, _PACKAGE_SHARE, _PACKAGE_CONF = Path("var/lib/neo4j"), Path("usr/share/neo4j"), Path("etc/neo4j")
_DOCKER_ENTRYPOINT = Path("startup/docker-entrypoint.sh")
_FILE = "neo4j.conf"


@dataclass(frozen=True)
class Layout:
    home: Path
    config_file: Path
    config: dict[str, str]
    lib: Path
    plugins: Path
    data: Path


def find_layout(given: Path | None) -> Layout:
    """Take the folders that the server itself would. A package may also be named by its conf or share folder."""
    home = (given or _default_home()).absolute()
    root = _system_root(home)
    is_package = root is not None and (root / _PACKAGE_SHARE / "lib").is_dir()
    is_image = root is not None and (root / _DOCKER_ENTRYPOINT).is_file()
    conf, lib = home / "conf", home / "lib"
    if root and is_package:
        home = root / _PACKAGE_HOME
        conf, lib = root / _PACKAGE_CONF, root / _PACKAGE_SHARE / "lib"
    elif home.name == "plugins" and not conf.is_dir():
        raise StoreError(f"{home} is a plugins folder, not a Neo4j home. Name the folder that Neo4j is installed in.")
    elif not home.is_dir() or (
        any(home.iterdir()) and not any((home / name).is_dir() for name in ("conf", "lib", "plugins"))
    ):
        raise StoreError(f"{home} is not a Neo4j home: it has no conf, lib or plugins folder.")
    if root and is_image and (root / "conf" / _FILE).is_file():  # The image's entrypoint copies this over its own.
        conf = root / "conf"
    config_file = _config_file(home, conf, is_package)
    config = _read(config_file)
    if root and is_image:
        config |= _image_settings(root)

    def folder(name: str, default: Path) -> Path:
        value = config.get(f"server.directories.{name}") or config.get(f"dbms.directories.{name}")
        if value and "$(" in value:
            raise StoreError(f"Cannot tell where the {name} folder is: {config_file} sets it by a command.")
        return home / value if value else default

    plugins, data = folder("plugins", home / "plugins"), folder("data", home / "data")
    return Layout(home, config_file, config, folder("lib", lib), plugins, data)


def _default_home() -> Path:
    home = Path(os.environ.get("NEO4J_HOME") or "/" / _PACKAGE_HOME)
    if not home.is_dir():
        raise StoreError(f"Cannot tell where Neo4j is: there is no {home}. Name the folder that it is installed in.")
    return home


def _system_root(folder: Path) -> Path | None:
    """Return what stands for / if this is one of a package's folders. It differs from / in a mounted system."""
    for known in (_PACKAGE_HOME, _PACKAGE_SHARE, _PACKAGE_CONF):
        if folder.parts[-len(known.parts) :] == known.parts:
            return folder.parents[len(known.parts) - 1]
    return None


def _config_file(home: Path, usual: Path, is_package: bool) -> Path:
    advice = f"Set NEO4J_CONF to the folder of the {_FILE} that the server reads."
    named = os.environ.get("NEO4J_CONF")
    file, other = Path(named or usual, _FILE), home / "conf" / _FILE
    if (named or is_package) and not file.is_file():
        raise StoreError(f"Cannot tell where plugins go: there is no {file}. {advice}")
    if is_package and not named and other.is_file() and not other.samefile(file):
        raise StoreError(f"Cannot tell whether the server reads {file} or {other}. {advice}")
    return file


def _read(file: Path) -> dict[str, str]:
    text = file.read_text(encoding="utf-8", errors="replace") if file.exists() else ""
    lines = re.findall(r"(?m)^[ \t]*([\w.]+)[ \t]*[=:][ \t]*(.*?)[ \t]*$", text)
    return {name: value.replace("\\\\", "\\") for name, value in lines}


def _image_settings(root: Path) -> dict[str, str]:
    """The entrypoint takes a mounted /plugins, and turns variables such as NEO4J_server_directories_lib to settings."""
    settings = {"server.directories.plugins": str(root / "plugins")} if (root / "plugins").is_dir() else {}
    for name, value in os.environ.items():
        if name.startswith(("NEO4J_server_", "NEO4J_dbms_")):
            settings[name.removeprefix("NEO4J_").replace("_", ".").replace("..", "_")] = value
    return settings
