package graphkit;

import java.util.Map;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** Stores a result as node properties. An error rolls back the caller's transaction. */
public final class Writer {
    public record Written(
            long nodeCount,
            long relationshipCount,
            long nodePropertiesWritten,
            long readMillis,
            long computeMillis,
            long writeMillis,
            Map<String, Object> summary) {}

    private final Transaction transaction;
    private final TerminationGuard guard;
    private final Outcome outcome;

    Writer(Transaction transaction, TerminationGuard guard, Outcome outcome, Map<String, Object> config) {
        this.transaction = transaction;
        this.guard = guard;
        this.outcome = outcome;
    }

    Written write() {
        long start = System.nanoTime();
        long written = setProperties();
        return new Written(
                outcome.nodes().size(),
                (Long) outcome.summary().get("edge_count"),
                written,
                outcome.readMillis(),
                outcome.computeMillis(),
                (System.nanoTime() - start) / 1_000_000,
                outcome.summary());
    }

    private long setProperties() {
        for (int row = 0; row < outcome.nodes().size(); row++) {
            guard.check();
            Node node = outcome.nodes().get(row);
            // Without the lock, the check would miss a value that is about to commit.
            transaction.acquireWriteLock(node);
            for (String name : outcome.columns().keySet()) {
                if (!outcome.overwrite() && node.hasProperty(name)) {
                    throw new Refusal("Nodes already have '" + name + "'; nothing was written. "
                            + "Set overwrite: true to replace the values, or name others in writeProperty.");
                }
            }
            for (String name : outcome.columns().keySet()) {
                node.setProperty(name, outcome.stored(name, row));
            }
        }
        return (long) outcome.nodes().size() * outcome.columns().size();
    }
}
