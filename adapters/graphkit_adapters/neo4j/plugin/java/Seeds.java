package graphkit;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** Reads the labels that seedProperty names. The other end is worker/seeds.py. */
final class Seeds {
    private Seeds() {}

    /** Returns each selected node's label and the numbers that other nodes hold, or nothing if there are none. */
    static Map<String, Object> read(Transaction transaction, TerminationGuard guard, List<Node> nodes, Object property) {
        Outside outside = new Outside(transaction, guard, nodes);
        if (!(property instanceof String name) || outside.knownKeys(Set.of(name)).isEmpty()) {
            return Map.of();
        }
        Object[] labels = new Object[nodes.size()];
        Arrays.setAll(labels, row -> {
            guard.check();
            return nodes.get(row).getProperty(name, Numbering.NO_GROUP);
        });
        Set<Long> held = new TreeSet<>();
        outside.forEach(node -> {
            if (node.getProperty(name, null) instanceof Number label && Numbering.isWhole(label)) {
                held.add(label.longValue());
            }
        });
        if (held.isEmpty() && nodes.stream().noneMatch(node -> node.hasProperty(name))) {
            return Map.of();
        }
        boolean areWhole = Arrays.stream(labels).allMatch(Long.class::isInstance);
        return Map.of(
                "inside", areWhole ? Arrays.stream(labels).mapToLong(Long.class::cast).toArray() : labels,
                "outside", held.stream().mapToLong(Long::longValue).toArray());
    }
}
