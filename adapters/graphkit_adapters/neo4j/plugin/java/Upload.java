package graphkit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** Sends a graph to the worker in chunks. Only the nodes stay in the server's heap. */
final class Upload {
    private static final int CHUNK = 16_384;
    /** A property may be an embedding of thousands of numbers. */
    private static final int PROPERTY_CHUNK = 1_024;

    final List<Node> nodes = new ArrayList<>();
    private final NodeIndex index = new NodeIndex();
    private final Transaction transaction;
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

    Upload(
            Transaction transaction,
            Worker worker,
            TerminationGuard guard,
            Settings settings,
            List<String> nodeProperties,
            double missingWeight) {
        this.transaction = transaction;
        this.worker = worker;
        this.guard = guard;
        this.settings = settings;
        this.nodeProperties = nodeProperties;
        this.missingWeight = missingWeight;
    }

    int add(Node node) {
        int position = index.add(NodeIndex.idOf(node));
        if (position < nodes.size()) {
            return position;
        }
        nodes.add(node);
        if (nodes.size() % (nodeProperties.isEmpty() ? CHUNK : PROPERTY_CHUNK) == 0) {
            sendNodes();
        }
        return position;
    }

    /** NodeIndex.ABSENT for a node that was not added. */
    int position(long id) {
        return index.position(id);
    }

    static long pack(int source, int target) {
        return (long) source << Integer.SIZE | target;
    }

    void connect(int source, int target, Object weight) {
        int slot = (int) (edgeCount % CHUNK);
        ends[slot] = pack(source, target);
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
        facts.put("idPrefix", nodes.isEmpty() ? "" : nodes.get(0).getElementId().replaceFirst("[0-9]+$", ""));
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
            Object[] values = chunk.stream().map(node -> node.getProperty(name, null)).toArray();
            properties.put(name, Vectors.asArrays(transaction, values));
        }
        long[] ids = index.ids(nodesSent, nodes.size());
        worker.send(Map.of("kind", "nodes", "ids", ids, "properties", properties), guard);
        nodesSent = nodes.size();
    }

    private void sendEdges(int count) {
        settings.checkRelationshipCount(edgeCount);
        // Until a weight turns up, one number stands for the whole chunk.
        Object sent = hasWeights ? Arrays.copyOf(weights, count) : missingWeight;
        worker.send(Map.of("kind", "edges", "ends", Arrays.copyOf(ends, count), "weights", sent), guard);
    }
}
