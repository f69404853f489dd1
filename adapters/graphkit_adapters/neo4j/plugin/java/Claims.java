package graphkit;

import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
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
    /** A value that clearStale removed, and whether its node was in that write's own graph, outside the subset. */
    private record Removed(Object value, boolean wasInOwnGraph) {}

    private final NodeIndex inAnyGraph = new NodeIndex();
    private final NodeIndex inSeveralGraphs = new NodeIndex();
    private final Map<String, NodeIndex> writtenByProperty = new HashMap<>();
    private final Map<String, Map<Node, Removed>> removedByProperty = new HashMap<>();

    /** Records that one more graph holds the node. */
    synchronized void addToGraph(long id) {
        (inAnyGraph.contains(id) ? inSeveralGraphs : inAnyGraph).add(id);
    }

    /** Records that a write set these properties on the nodes. */
    synchronized void addWritten(List<Node> nodes, Collection<String> properties) {
        for (String property : properties) {
            NodeIndex written = writtenByProperty.computeIfAbsent(property, absent -> new NodeIndex());
            nodes.forEach(node -> written.add(NodeIndex.idOf(node)));
        }
    }

    /** Returns whether one of the properties was written on the node, or it is in a graph other than the caller's. */
    synchronized boolean isClaimed(long id, boolean isInOwnGraph, Collection<String> properties) {
        return isInOtherGraph(id, isInOwnGraph)
                || properties.stream().map(writtenByProperty::get).anyMatch(ids -> ids != null && ids.contains(id));
    }

    /** Removes a property from a node, and keeps its value. */
    synchronized void remove(Node node, String property) {
        Object value = node.removeProperty(property);
        if (value != null) {
            // The node is not claimed, so a graph that holds it is the write's own.
            Removed removed = new Removed(value, inAnyGraph.contains(NodeIndex.idOf(node)));
            removedByProperty.computeIfAbsent(property, absent -> new HashMap<>()).put(node, removed);
        }
    }

    /** Returns the whole numbers that were removed from a property, and so may yet be put back. */
    synchronized Set<Long> removedNumbers(String property) {
        return removedByProperty.getOrDefault(property, Map.of()).values().stream()
                .map(Removed::value)
                .filter(Numbering::isWhole)
                .map(value -> ((Number) value).longValue())
                .collect(Collectors.toSet());
    }

    /** Puts back all that was removed from the nodes of any graph that was built since. */
    synchronized void restoreGraphs() {
        for (String property : removedByProperty.keySet()) {
            putBack(property, (node, removed) -> isInOtherGraph(NodeIndex.idOf(node), removed.wasInOwnGraph()));
        }
    }

    /** Puts back the values that were removed from one property of the chosen nodes. */
    synchronized void restore(String property, Predicate<Node> isChosen) {
        putBack(property, (node, removed) -> isChosen.test(node));
    }

    private boolean isInOtherGraph(long id, boolean isInOwnGraph) {
        return (isInOwnGraph ? inSeveralGraphs : inAnyGraph).contains(id);
    }

    private void putBack(String property, BiPredicate<Node, Removed> isChosen) {
        Map<Node, Removed> removed = removedByProperty.getOrDefault(property, Map.of());
        for (Node node : removed.keySet().stream().filter(each -> isChosen.test(each, removed.get(each))).toList()) {
            Object value = removed.remove(node).value();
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
