package graphkit;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The value of graphkit.graph(). It is a plain Cypher map of primitive arrays, so it lives as long as the query holds
 * it, and there is no catalog to clean up.
 *
 * @param firstNode the element id of the first node, which tells the database that the ids belong to
 * @param ends chunks of edges, each the source's position in the high half of a long and the target's in the low half
 * @param weights a chunk for each of ends: empty if the call gave no weight, and NULL_WEIGHT for each one that is null
 */
record DerivedGraph(String firstNode, long[] nodeIds, List<long[]> ends, List<double[]> weights) {
    /** A NaN that arithmetic does not give, so that a null is told from a weight that is not a number. */
    static final double NULL_WEIGHT = Double.longBitsToDouble(0x7FF8_0000_0000_0001L);

    static boolean isNull(double weight) {
        return Double.doubleToRawLongBits(weight) == Double.doubleToRawLongBits(NULL_WEIGHT);
    }

    Map<String, Object> toCypher() {
        Map<String, Object> value = new HashMap<>(Map.of("nodeIds", nodeIds, "ends", ends, "weights", weights));
        value.put("firstNode", firstNode);
        value.put("nodeCount", (long) nodeIds.length);
        value.put("relationshipCount", ends.stream().mapToLong(chunk -> chunk.length).sum());
        return value;
    }

    /** A value that has been through a client has lists for arrays. It is refused, since its ids may be reused. */
    static DerivedGraph fromCypher(Object value) {
        if (value instanceof Map<?, ?> map
                && map.get("firstNode") instanceof String firstNode
                && map.get("nodeIds") instanceof long[] nodeIds) {
            DerivedGraph graph = new DerivedGraph(
                    firstNode, nodeIds, chunks(map.get("ends"), long[].class), chunks(map.get("weights"), double[].class));
            if (graph.ends.size() == graph.weights.size()) {
                return graph;
            }
        }
        throw notAGraph();
    }

    static Refusal notAGraph() {
        return new Refusal("graph must be the value of graphkit.graph(source, target), from the same query and "
                + "database: MATCH (a)-->(b) WITH graphkit.graph(a, b) AS g CALL graphkit.leiden.stream({graph: g}) ...");
    }

    private static <T> List<T> chunks(Object value, Class<T> type) {
        if (value instanceof List<?> list && list.stream().allMatch(type::isInstance)) {
            return list.stream().map(type::cast).toList();
        }
        throw notAGraph();
    }
}
