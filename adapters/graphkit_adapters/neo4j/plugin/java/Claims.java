package graphkit;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;

/**
 * The nodes that one transaction's graphs hold or its writes wrote, which clearStale must leave alone.
 *
 * <p>A subquery for each tenant writes the first tenant before it builds the next one's graph. So the values that
 * clearStale removes are kept here, and are put back if their nodes turn out to be claimed.
 *
 * <p>The methods are synchronised, since concurrent batches read the claims of the transaction that started them.
 */
final class Claims {
    private final NodeIndex inAnyGraph = new NodeIndex();
    private final NodeIndex inSeveralGraphs = new NodeIndex();
    private final NodeIndex written = new NodeIndex();
    private final Map<String, Map<Node, Object>> removedByProperty = new HashMap<>();

    /** Records that one more graph holds the node. */
    synchronized void addToGraph(long id) {
        (inAnyGraph.contains(id) ? inSeveralGraphs : inAnyGraph).add(id);
    }

    synchronized void addWritten(List<Node> nodes) {
        nodes.forEach(node -> written.add(NodeIndex.idOf(node)));
    }

    /** Returns whether the node was written, or is in a graph other than the asking call's own. */
    synchronized boolean isClaimed(long id, boolean isInOwnGraph) {
        return written.contains(id) || (isInOwnGraph ? inSeveralGraphs : inAnyGraph).contains(id);
    }

    /** Removes a property from a node, and keeps its value. */
    synchronized void remove(Node node, String property) {
        Object value = node.removeProperty(property);
        if (value != null) {
            removedByProperty.computeIfAbsent(property, absent -> new HashMap<>()).put(node, value);
        }
    }

    /** Returns the whole numbers that were removed from a property, and so may yet be put back. */
    synchronized Set<Long> removedNumbers(String property) {
        return removedByProperty.getOrDefault(property, Map.of()).values().stream()
                .filter(Numbering::isWhole)
                .map(value -> ((Number) value).longValue())
                .collect(Collectors.toSet());
    }

    /** Puts back all that was removed from the nodes of any graph that was built since. */
    synchronized void restoreGraphs() {
        for (String property : removedByProperty.keySet()) {
            restore(property, node -> inAnyGraph.contains(NodeIndex.idOf(node)));
        }
    }

    /** Puts back the values that were removed from one property of the chosen nodes. */
    synchronized void restore(String property, Predicate<Node> isChosen) {
        Map<Node, Object> removed = removedByProperty.getOrDefault(property, Map.of());
        for (Node node : removed.keySet().stream().filter(isChosen).toList()) {
            Object value = removed.remove(node);
            try {
                if (!node.hasProperty(property)) {
                    node.setProperty(property, value);
                }
            } catch (NotFoundException deletedMeanwhile) {
                // It needs no value.
            }
        }
    }
}
