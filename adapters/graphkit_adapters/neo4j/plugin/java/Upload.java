package graphkit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Node;
import org.neo4j.procedure.TerminationGuard;

/** Sends a graph to the worker in chunks. Only the nodes stay in the server's heap. */
final class Upload {
    private static final int CHUNK = 8_192;

    final List<Node> nodes = new ArrayList<>();
    private final Map<Node, Integer> positions = new HashMap<>();
    private final Worker worker;
    private final TerminationGuard guard;
    private final Settings settings;
    private final List<String> nodeProperties;
    private final double missingWeight;

    private int nodesSent;
    private long edgeCount;
    private final long[] ends = new long[CHUNK];
    private final double[] weights = new double[CHUNK];
    private boolean hasWeights;
    private long missingWeights;
    private List<Object> firstOddWeight;

    Upload(Worker worker, TerminationGuard guard, Settings settings, List<String> nodeProperties, double missingWeight) {
        this.worker = worker;
        this.guard = guard;
        this.settings = settings;
        this.nodeProperties = nodeProperties;
        this.missingWeight = missingWeight;
    }

    int add(Node node) {
        Integer known = positions.putIfAbsent(node, nodes.size());
        if (known != null) {
            return known;
        }
        nodes.add(node);
        if (nodes.size() % CHUNK == 0) {
            sendNodes();
        }
        return nodes.size() - 1;
    }

    /** Null for a node that was not added. */
    Integer position(Node node) {
        return positions.get(node);
    }

    void connect(int source, int target, Object weight) {
        int slot = (int) (edgeCount % CHUNK);
        ends[slot] = (long) source << Integer.SIZE | target;
        weights[slot] = asNumber(weight);
        if (++edgeCount % CHUNK == 0) {
            sendEdges(CHUNK);
        }
    }

    boolean hasWeights() {
        return hasWeights;
    }

    /** Sends what is left, and returns what the worker needs to know besides. */
    Map<String, Object> finish() {
        sendNodes();
        sendEdges((int) (edgeCount % CHUNK));
        Map<String, Object> facts = new HashMap<>();
        facts.put("hasWeights", hasWeights);
        facts.put("missingWeights", missingWeights);
        facts.put("firstOddWeight", firstOddWeight);
        return facts;
    }

    private double asNumber(Object weight) {
        if (weight == null) {
            missingWeights++;
            return missingWeight;
        }
        hasWeights = true;
        if (weight instanceof Number number) {
            return number.doubleValue();
        }
        if (weight instanceof Boolean flag) {
            return flag ? 1 : 0;
        }
        if (firstOddWeight == null) {
            firstOddWeight = List.of(edgeCount, weight);
        }
        return 1;
    }

    private void sendNodes() {
        settings.checkNodeCount(nodes.size());
        List<Node> chunk = nodes.subList(nodesSent, nodes.size());
        Map<String, Object> properties = new HashMap<>();
        for (String name : nodeProperties) {
            properties.put(name, chunk.stream().map(node -> node.getProperty(name, null)).toArray());
        }
        String ids = String.join(" ", chunk.stream().map(Node::getElementId).toList());
        worker.send(Map.of("kind", "nodes", "ids", ids, "properties", properties), guard);
        nodesSent = nodes.size();
    }

    private void sendEdges(int count) {
        settings.checkRelationshipCount(edgeCount);
        worker.send(
                Map.of("kind", "edges", "ends", Arrays.copyOf(ends, count), "weights", Arrays.copyOf(weights, count)),
                guard);
    }
}
