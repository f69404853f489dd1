"""The sandbox's neo4j.conf: what keeps it private, and which other settings may join that."""

import re
from collections.abc import Mapping

from graphkit.model.errors import InvalidOption
from graphkit_adapters.neo4j.release import Release

HOST = "127.0.0.1"

# These match words and not whole names, because Neo4j still accepts older names, and plugins bring their own.
_REFUSED = {
    r"heap[._](initial|max)_size": "give the heap's size as its own option",
    r"jvm|jmx|java": "it takes no options or agents for the JVM",
    r"listen|advertised|address|connector|bolt(?!\.thread_pool)|https?|arrow|backup|prometheus|graphite|port"
    r"|cluster(ing)?|raft|routing|unmanaged": "it serves Bolt on loopback, and nothing else",
    r"discovery|fleet|telemetry|usage|udc": "it sends no reports, and does not announce itself",
    r"auth|authentication|authorization|ldap|oidc": "it always asks for its own password",
    r"directories\.(plugins|neo4j_home)|logs\.(user\.)?config": "it lays out its own home",
    r"^(internal|unsupported)": "the effects of Neo4j's internal settings are not documented",
}


def configuration(release: Release, port: int, extra: Mapping[str, str]) -> str:
    for name, value in extra.items():
        _check(name, str(value))
    settings = {**_defaults(release), **extra, **_private(release, port)}
    # The file is in Java's properties format, where a backslash could join two lines.
    return "".join(f"{name}={value}\n".replace("\\", "\\\\") for name, value in settings.items())


def heap_flags(heap: str | None) -> list[str]:
    if heap is None:
        return []
    size = re.fullmatch(r"([1-9][0-9]*) ?([mg])(i?b)?", str(heap).strip().lower())
    if not size:
        raise InvalidOption(f"The heap must be a whole size with its unit, such as 512m or 4g, not {heap!r}.")
    return [f"-Xmx{size[1]}{size[2]}"]


def _check(name: str, value: str) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]*", name):
        raise InvalidOption(f"{name!r} is not the name of a setting.")
    if not value.isprintable():
        raise InvalidOption(f"The value of {name} must be one line of text.")
    for words, reason in _REFUSED.items():
        if re.search(rf"(?<![a-z])({words})(?![a-z])", name.lower()):
            raise InvalidOption(f"The sandbox refuses the setting {name}: {reason}.")


def _defaults(release: Release) -> dict[str, str]:
    settings = {"server.memory.pagecache.size": "1g", "db.tx_log.preallocate": "false"}
    if release.is_at_least(2025, 6):
        settings["db.query.default_language"] = "CYPHER_25"
    return settings


def _private(release: Release, port: int) -> dict[str, str]:
    settings = {
        "server.default_listen_address": HOST,
        "server.bolt.listen_address": f"{HOST}:{port}",
        "server.bolt.advertised_address": f"{HOST}:{port}",
        "server.http.enabled": "false",
        "server.https.enabled": "false",
        "server.bolt.telemetry.enabled": "false",
        "dbms.security.auth_enabled": "true",
        "dbms.usage_report.enabled": "false",
    }
    # A key that a release does not know stops it from starting.
    if release.is_at_least(2025, 11):
        settings["dbms.fleet_manager.enabled"] = "false"
    if release.is_at_least(2026, 5):
        settings["server.fleet_discovery.enabled"] = "false"
    return settings
