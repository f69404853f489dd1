"""Set node properties: in one transaction, or on request in batches."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

import neo4j
from neo4j import Transaction
from neo4j.exceptions import DriverError, IncompleteCommit, Neo4jError

from graphkit.adapter import NodeTable
from graphkit.model.errors import InvalidOption, PartialWrite, StoreError
from graphkit.runtime import progress
from graphkit_adapters.neo4j.bolt.connection import Database, connected, explain
from graphkit_adapters.neo4j.bolt.cypher import Names
from graphkit_adapters.neo4j.bolt.evidence import Evidence, IdEvidence, KeyEvidence
from graphkit_adapters.neo4j.bolt.identity import element_ids, renew
from graphkit_adapters.neo4j.bolt.stale import (
    clear,
    count_holders,
    find_stale,
    numbers_staying,
    report_holders,
    stored_values,
)

_NODES_A_QUERY = 10_000
_SEEK = "UNWIND range(0, size($ids) - 1) AS row MATCH (node) WHERE elementId(node) = $ids[row]"
# Cypher has no clause that locks a node. Its manual's way is to set a property and remove it again.
_LOCK = f"{_SEEK} SET node._graphkit_lock = true REMOVE node._graphkit_lock"
_NO_TIMEOUT = 0


def write_table(
    store: neo4j.Driver | str,
    name: str | None,
    table: NodeTable,
    key: str | None,
    labels: Sequence[str] | None,
    batch_size: int | None,
    clears_stale: bool,
) -> None:
    evidence = table.evidence if isinstance(table.evidence, Evidence) else None
    if (used_key := key or (evidence.key if isinstance(evidence, KeyEvidence) else None)) in table.columns:
        raise InvalidOption(f"Writing {used_key!r} would replace the key that the nodes are found by.")
    advice = " The write is too large for one transaction: set batch_size to write in smaller ones."
    with (
        connected(store, name or (evidence and evidence.database) or None) as database,
        # The guard keeps the ids from being reused. It holds no locks, and must outlast every batch.
        all_or_nothing(database, advice, timeout=None if batch_size is None else _NO_TIMEOUT) as guard,
    ):
        nodes = element_ids(database, guard, table, key, labels)
        group_properties = [name for name, numbering in table.labels.items() if not numbering.is_index]
        stale = find_stale(guard, table.columns, group_properties, nodes) if clears_stale else []
        table = _fitted(guard, table, nodes, stale)
        try:
            if batch_size is None:
                with _transaction(database) as transaction:
                    _run(transaction, table, nodes, range(len(nodes)), sets=True, allows_same=False)
                    clear(transaction, table.columns, stale)
                    staying = count_holders(transaction, table.columns, nodes)
                    guard.run("RETURN 1").consume()
                    transaction.commit()
            else:
                staying = _write_batches(database, guard, table, nodes, batch_size, stale)
        except PartialWrite:
            _renew(database, guard, evidence)
            raise
        _renew(database, guard, evidence)
    report_holders(table.columns, clears_stale, len(stale), staying)


def _fitted(transaction: Transaction, table: NodeTable, nodes: Sequence[str], stale: Sequence[str]) -> NodeTable:
    """Return the table with numbers that suit the labels in the database."""
    if table.positions is None:
        # A selection is a whole graph of its own, whose parts and sides count from 0.
        table = replace(table, labels={name: each for name, each in table.labels.items() if not each.is_index})

    def outside(name: str) -> tuple[int, ...]:
        numbering = table.labels[name]
        # A seed that no node has is refused even if only stale nodes hold labels.
        replaced = nodes if numbering.is_first_run else [*nodes, *stale]
        # Numbers that a property handed on are kept, so only those of new groups can clash.
        least = numbering.first_new if numbering.seed and numbering.first_new else 0
        return numbers_staying(transaction, name, replaced, least)

    return table.fitted(inside=lambda name: stored_values(transaction, name, nodes), outside=outside)


def _renew(database: Database, guard: Transaction, evidence: Evidence | None) -> None:
    """A failure here leaves the data as it is, so it must not be reported as a failed write."""
    if isinstance(evidence, IdEvidence):
        with suppress(Neo4jError, DriverError):
            renew(database, guard, evidence)


@contextmanager
def all_or_nothing(database: Database, memory_advice: str = "", timeout: float | None = None) -> Iterator[Transaction]:
    """Yield a transaction whose failure says what became of the data."""
    try:
        with _transaction(database, timeout) as transaction:
            yield transaction
    except IncompleteCommit:
        raise StoreError(
            "The connection was lost during the commit: either everything was written, or nothing was."
        ) from None
    except (Neo4jError, DriverError) as error:
        advice = memory_advice * ("Memory" in getattr(error, "code", ""))
        raise StoreError(f"{explain(error)} Nothing was written.{advice}") from None


def write_query(names: Names, properties: Sequence[str], *, sets: bool, allows_same: bool) -> str:
    """Returns the rows that were found, and for each property how many nodes had another value in it."""
    stored = [names.property("node", name) for name in properties]
    values = [f"$column{number}[row]" for number in range(len(properties))]
    clashes = [
        f"{old} <> {new}" if allows_same else f"{old} IS NOT NULL" for old, new in zip(stored, values, strict=True)
    ]
    # One list for all properties; it is only built for the rare node that has any of them.
    taken = f"CASE WHEN {' OR '.join(clashes)} THEN [{', '.join(clashes)}] END"
    assignments = ", ".join(f"{old} = {new}" for old, new in zip(stored, values, strict=True))
    update = f"SET {assignments}" if sets else ""
    return f"{_SEEK} WITH node, row, {taken} AS taken {update} RETURN count(*), collect(DISTINCT taken)"


@contextmanager
def _transaction(database: Database, timeout: float | None = None) -> Iterator[Transaction]:
    """Roll back unless committed. Closing a broken connection must not hide the error that broke it."""
    session = database.session(neo4j.WRITE_ACCESS, fetch_size=-1)
    try:
        yield session.begin_transaction(timeout=timeout)
    except KeyboardInterrupt:
        session.cancel()
        raise
    finally:
        with suppress(Neo4jError, DriverError):
            session.close()


def _run(
    transaction: Transaction, table: NodeTable, nodes: Sequence[str], rows: range, *, sets: bool, allows_same: bool
) -> None:
    """Raising here rolls the transaction back."""
    names = Names()
    query = write_query(names, list(table.columns), sets=sets, allows_same=allows_same)
    for start in rows[::_NODES_A_QUERY]:
        progress.report("Writing to Neo4j" if sets else "Checking the properties", start / len(nodes))
        span = slice(start, min(start + _NODES_A_QUERY, rows.stop))
        columns = {f"column{number}": values[span] for number, values in enumerate(table.columns.values())}
        if sets and not table.overwrite:  # Without the lock, the check would miss a value that is about to commit.
            transaction.run(_LOCK, ids=nodes[span]).consume()
        found, taken = transaction.run(query, names.parameters | columns, ids=nodes[span]).single(strict=True)
        table.refuse_existing(name for flags in taken for name, flag in zip(table.columns, flags, strict=True) if flag)
        if found < span.stop - span.start:
            present = set(transaction.run(f"{_SEEK} RETURN row", ids=nodes[span]).value())
            table.refuse_missing([node for row, node in enumerate(table.ids[span]) if row not in present])


def _write_batches(
    database: Database, guard: Transaction, table: NodeTable, nodes: Sequence[str], size: int, stale: Sequence[str]
) -> int:
    """Return how many other nodes still hold the properties. The open `guard` keeps the ids from being reused."""
    if not table.overwrite:
        _run(guard, table, nodes, range(len(nodes)), sets=False, allows_same=True)
    written, committing = 0, 0
    try:
        while written < len(nodes):
            rows = range(written, min(written + size, len(nodes)))
            with _transaction(database) as transaction:
                _run(transaction, table, nodes, rows, sets=True, allows_same=True)
                guard.run("RETURN 1").consume()
                committing = rows.stop
                transaction.commit()
            written = rows.stop
        for start in range(0, len(stale), size):
            with _transaction(database) as transaction:
                clear(transaction, table.columns, stale[start : start + size])
                guard.run("RETURN 1").consume()
                transaction.commit()
        return count_holders(guard, table.columns, nodes)
    except (Neo4jError, DriverError, StoreError, KeyboardInterrupt) as error:
        is_unsure = isinstance(error, IncompleteCommit | KeyboardInterrupt)
        raise _partial(error, table, written, max(committing, written) if is_unsure else written) from None


def _partial(error: BaseException, table: NodeTable, written: int, unsure_until: int) -> PartialWrite:
    if isinstance(error, Neo4jError | DriverError):
        cause = explain(error)
    else:
        cause = str(error).replace("; nothing was written", "") or "Interrupted."
    unsure = f", the next {unsure_until - written:,} may be" if unsure_until > written else ""
    if written == len(table.ids):
        cause += " Nodes outside the selection may still hold the properties."
    return PartialWrite(
        f"{cause} Of {len(table.ids):,} nodes, in the order of the result's ids, the first {written:,} are "
        f"written{unsure}, and the rest are not. Once the cause is mended, the same write can be run again.",
        written=table.ids[:written],
        unsure=table.ids[written:unsure_until],
    )
