"""Reaching a database, and saying plainly why that failed."""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

import neo4j
from neo4j.exceptions import AuthError, ConfigurationError, DriverError, Neo4jError, ServiceUnavailable, SessionExpired

from graphkit.model.errors import InvalidOption, StoreError

_CONNECT_SECONDS = 10

# With no handler at all, Python would print the driver's log beside our one message.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@dataclass(frozen=True)
class Database:
    driver: neo4j.Driver
    name: str | None

    def session(self, access: str, fetch_size: int = 1000) -> neo4j.Session:
        return self.driver.session(
            database=self.name,
            default_access_mode=access,
            fetch_size=fetch_size,
            notifications_min_severity="OFF",
            # In a cluster, this lets our sessions and the user's `execute_query` see each other's writes.
            bookmark_manager=self.driver.execute_query_bookmark_manager,
        )


def last_commit(session: neo4j.Session) -> frozenset[str]:
    """Return a mark that changes whenever the database commits."""
    session.run("RETURN 1").consume()
    return session.last_bookmarks().raw_values


@contextmanager
def connected(store: neo4j.Driver | str, name: str | None) -> Iterator[Database]:
    """A driver that the caller gave stays open."""
    with ExitStack() as stack:
        try:
            driver = stack.enter_context(_driver(store)) if isinstance(store, str) else store
            yield Database(driver, name or os.environ.get("NEO4J_DATABASE") or None)
        except (Neo4jError, DriverError) as error:
            raise StoreError(explain(error)) from None


def explain(error: Neo4jError | DriverError) -> str:
    if isinstance(error, AuthError):
        return "Neo4j refused the user name or password. For a URI they come from NEO4J_USERNAME and NEO4J_PASSWORD."
    if isinstance(error, ServiceUnavailable | SessionExpired):
        return f"Cannot reach Neo4j, or the connection was lost: {_first_line(error)}."
    if not isinstance(error, Neo4jError):
        return f"The Neo4j driver failed: {_first_line(error)}."
    if error.code == "Neo.ClientError.Statement.AccessMode":
        return "The query tries to write, but a graph is read in read mode; nothing was changed."
    if refusal := str(error.message).partition("Caused by: graphkit.Refusal: ")[2]:
        return refusal  # The plugin's own message needs none of Neo4j's wrapping.
    return f"Neo4j reported {error.code}: {_first_line(error.message)}."


def _driver(uri: str) -> neo4j.Driver:
    if not uri.partition(":")[2].strip("/"):
        uri = os.environ.get("NEO4J_URI", "")
        if not uri:
            raise InvalidOption("The URI names no server, and NEO4J_URI is not set.")
    if "@" in uri:
        raise InvalidOption("Keep credentials out of the URI: set NEO4J_USERNAME and NEO4J_PASSWORD.")
    password = os.environ.get("NEO4J_PASSWORD")
    auth = (os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None
    try:
        return neo4j.GraphDatabase.driver(uri, auth=auth, connection_timeout=_CONNECT_SECONDS, telemetry_disabled=True)
    except (ConfigurationError, ValueError):
        raise InvalidOption("That is not a Neo4j URI, such as bolt://localhost:7687.") from None


def _first_line(message: object) -> str:
    return str(message).partition("\n")[0].rstrip(".:")
