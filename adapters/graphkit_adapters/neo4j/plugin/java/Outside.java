package graphkit;

import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** The nodes that a call did not select. They may still hold what an earlier call wrote. */
record Outside(Transaction transaction, TerminationGuard guard, List<Node> selected) {

    /** Returns those of the names that the database knows as property keys. No node holds any of the others. */
    List<String> knownKeys(Set<String> names) {
        Set<String> known = new HashSet<>();
        transaction.getAllPropertyKeys().forEach(known::add);
        return names.stream().filter(known::contains).toList();
    }

    boolean isEmpty() {
        return storedNodeCount() == selected.size();
    }

    void forEach(Consumer<Node> visit) {
        if (isEmpty()) {
            return;
        }
        Set<Node> inside = new HashSet<>(selected);
        try (ResourceIterable<Node> all = transaction.getAllNodes()) {
            for (Node node : all) {
                guard.check();
                try {
                    if (!inside.contains(node)) {
                        visit.accept(node);
                    }
                } catch (NotFoundException deletedMeanwhile) {
                    // It holds nothing now.
                }
            }
        }
    }

    private long storedNodeCount() {
        try (Result result = transaction.execute("MATCH (node) RETURN count(node) AS count")) {
            return (Long) result.next().get("count");
        }
    }
}
