package graphkit;

import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.neo4j.graphdb.Transaction;
import org.neo4j.kernel.api.Statement;
import org.neo4j.kernel.api.query.ExecutingQuery;
import org.neo4j.kernel.impl.api.KernelStatement;
import org.neo4j.kernel.impl.coreapi.InternalTransaction;

/**
 * Keeps each transaction's {@link Claims} until it ends.
 *
 * <p>Neo4j's public API neither identifies a transaction nor tells when it ends, so this class uses the kernel's.
 */
final class Transactions {
    /** Each call gets its own wrapper of the transaction, and kernel transactions are pooled, so neither is a key. */
    private record Key(UUID database, long sequenceNumber) {}

    private static final Map<Key, Claims> OPEN = new ConcurrentHashMap<>();

    private Transactions() {}

    static Claims claimsOf(Transaction transaction) {
        InternalTransaction internal = (InternalTransaction) transaction;
        return OPEN.computeIfAbsent(keyOf(internal), key -> {
            // Neo4j closes its resources just before it commits or rolls back.
            internal.registerCloseableResource(() -> end(internal, key));
            return new Claims();
        });
    }

    /** Returns the claims of the query's own transaction, if this one is a batch of its CALL ... IN TRANSACTIONS. */
    static Optional<Claims> outerClaimsOf(Transaction transaction) {
        InternalTransaction internal = (InternalTransaction) transaction;
        try (Statement statement = internal.kernelTransaction().acquireStatement()) {
            return ((KernelStatement) statement).queryRegistry().executingQuery()
                    .map(ExecutingQuery::getOuterTransactionSequenceNumber)
                    .map(number -> new Key(internal.getDatabaseId(), number))
                    .filter(outer -> !outer.equals(keyOf(internal)))
                    .map(outer -> OPEN.getOrDefault(outer, new Claims()));
        }
    }

    private static Key keyOf(InternalTransaction transaction) {
        return new Key(transaction.getDatabaseId(), transaction.kernelTransaction().getTransactionSequenceNumber());
    }

    /** Forgets the claims, and restores the graphs that no write followed, as an aggregation may not write. */
    private static void end(InternalTransaction transaction, Key key) {
        Claims claims = OPEN.remove(key);
        if (transaction.terminationReason().isEmpty()) {
            claims.restoreGraphs();
        }
    }
}
