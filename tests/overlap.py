"""Real races on a Neo4j server: ids that are reused, and transactions that wait for each other."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest


def reuse_ids(cypher, match, then):
    """Delete each `node` that `match` finds, create nodes until each id is back, and run `then` on those.

    The others stay until then: freed at once, their ids could be handed out for ever ahead of the ones wanted.
    """
    ids = [row[0] for row in cypher(f"{match} RETURN elementId(node)")]
    cypher(f"{match} DETACH DELETE node")
    again = "UNWIND $ids AS id MATCH (node) WHERE elementId(node) = id"
    for _ in range(300):
        time.sleep(0.2)  # a freed id is released by a background job
        cypher("UNWIND range(1, 5000) AS i CREATE (:Spare)")
        if cypher(f"{again} RETURN count(*)", ids=ids) == [[len(ids)]]:
            cypher(f"{again} REMOVE node:Spare {then}", ids=ids)
            cypher("MATCH (node:Spare) DELETE node")
            return ids
    pytest.fail("Neo4j did not reuse the ids")


def behind(driver, edit, call):
    """Run `call` until it waits for a lock that `edit` holds, and then commit the edit."""
    blocked = "SHOW TRANSACTIONS YIELD status WHERE status STARTS WITH 'Blocked' RETURN status"
    with ThreadPoolExecutor(1) as pool, driver.session() as session, session.begin_transaction() as first:
        first.run(edit).consume()
        second = pool.submit(call)
        while not second.done() and not driver.execute_query(blocked).records:
            time.sleep(0.05)
        assert not second.done(), second.exception()
        first.commit()
        return second.result()
