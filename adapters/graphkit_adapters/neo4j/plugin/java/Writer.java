package graphkit;

import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.kernel.api.exceptions.Status;
import org.neo4j.procedure.TerminationGuard;

/** Stores a result as node properties. An error rolls back the caller's transaction. */
public final class Writer {
    public record Written(
            long nodeCount,
            long relationshipCount,
            long nodePropertiesWritten,
            long nodePropertiesChanged,
            long staleNodeCount,
            long sparedNodeCount,
            long readMillis,
            long computeMillis,
            long writeMillis,
            Map<String, Object> summary) {}

    private final Transaction transaction;
    private final TerminationGuard guard;
    private final Outcome outcome;
    private final Map<String, Object> config;
    private final boolean clearsStale;
    private long changed;

    Writer(Transaction transaction, TerminationGuard guard, Outcome outcome, Map<String, Object> config) {
        this.transaction = transaction;
        this.guard = guard;
        this.outcome = outcome;
        this.config = config;
        this.clearsStale = config != null && Boolean.TRUE.equals(config.get("clearStale"));
    }

    Written write() {
        long start = System.nanoTime();
        Set<String> properties = outcome.columns().keySet();
        OtherJobs others = clearsStale ? new OtherJobs(transaction, config, properties) : null;
        Holders holders = Holders.fit(transaction, guard, outcome, properties, others);
        try {
            holders.clearStale();
            setProperties(!outcome.overwrite() || holders.isAnyPropertyKnown());
        } catch (RuntimeException error) {
            throw isOutOfMemory(error) ? tooLarge() : error;
        }
        Transactions.claimsOf(transaction).addWritten(outcome.nodes(), properties);
        return new Written(
                outcome.nodes().size(),
                (Long) outcome.summary().get("edge_count"),
                (long) outcome.nodes().size() * outcome.columns().size(),
                changed,
                clearsStale ? holders.staleCount() : holders.stayingCount(),
                clearsStale ? holders.stayingCount() : 0,
                outcome.readMillis(),
                outcome.computeMillis(),
                (System.nanoTime() - start) / 1_000_000,
                outcome.summary());
    }

    private void setProperties(boolean checksStored) {
        String[] names = outcome.columns().keySet().toArray(String[]::new);
        List<Node> nodes = outcome.nodes();
        for (int row = 0; row < nodes.size(); row++) {
            guard.check();
            Node node = nodes.get(row);
            if (checksStored) {
                // Without the lock, the check would miss a value that is about to commit. Two overlapping writes
                // could then each skip some nodes, and leave a mixture of their labels.
                transaction.acquireWriteLock(node);
            }
            for (String name : names) {
                Object old = checksStored ? node.getProperty(name, null) : null;
                if (old != null && !outcome.overwrite()) {
                    throw new Refusal("Nodes already have '" + name + "'; nothing was written. "
                            + "Set overwrite: true to replace the values, or name others in writeProperty.");
                }
                Object value = outcome.stored(name, row);
                if (!Objects.deepEquals(old, value)) {
                    node.setProperty(name, value);
                    changed++;
                }
            }
        }
    }

    private static boolean isOutOfMemory(Throwable error) {
        return error instanceof Status.HasStatus failure && failure.status().code().serialize().contains("Memory")
                || error.getCause() != null && isOutOfMemory(error.getCause());
    }

    /** Neo4j calls its own error transient, so a driver would run the whole call again, to no avail. */
    private Refusal tooLarge() {
        return new Refusal("Writing to " + outcome.nodes().size() + " nodes is too large for one transaction: Neo4j's "
                + "transaction memory ran out, and nothing was written. Use .stream with CALL { ... } IN TRANSACTIONS, "
                + "or raise db.memory.transaction.max and dbms.memory.transaction.total.max.");
    }
}
