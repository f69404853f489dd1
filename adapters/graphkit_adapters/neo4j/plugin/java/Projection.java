package graphkit;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import org.neo4j.graphdb.Direction;
import org.neo4j.graphdb.Label;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.RelationshipType;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.graphdb.ResourceIterator;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;

/**
 * Reads the graph that a call selects, in the caller's transaction. Other transactions could read in parallel, but
 * they would miss the caller's uncommitted changes, and the public API does not tell whether there are any.
 */
final class Projection {
    /** How many nodes and relationships show which properties are present, for an error's message. */
    private static final int SAMPLE = 100;

    /** Roughly how many relationships a scan reads in the time of one visit to a node. */
    private static final int SCANS_A_NODE = 8;

    /** Roughly how many relationships a scan reads in the time that the index of types takes to fetch one. */
    private static final int SCANS_A_LOOKUP = 3;

    private static final String ANY_RELATIONSHIP = "()-->()";

    private final Transaction transaction;
    private final Upload upload;
    private final String weightKey;
    private final boolean fillsNaN;
    private final Set<String> relationshipKeys = new TreeSet<>();
    private boolean isSubset;
    private boolean expectsWeights;
    private long seen;
    private long dangling;

    Projection(Transaction transaction, Upload upload, String weightKey, boolean fillsNaN) {
        this.transaction = transaction;
        this.upload = upload;
        this.weightKey = weightKey;
        this.fillsNaN = fillsNaN;
    }

    /** The configuration as the worker sees it: the keys that hold a graph say only that they are there. */
    static Map<String, Object> withoutGraphs(Map<String, Object> config) {
        Map<String, Object> light = new HashMap<>(config);
        List.of("graph", "edges", "nodes").forEach(key -> light.replace(key, true));
        return light;
    }

    void read(Map<String, Object> config, Map<String, Object> plan) {
        if (config.containsKey("nodes")) {
            readSubset(config.get("nodes"));
        }
        if (config.containsKey("graph")) {
            readDerived(DerivedGraph.fromCypher(config.get("graph")));
        } else if (config.containsKey("edges")) {
            readListed(config.get("edges"));
        } else {
            readStored(Wire.asNames(plan.get("labels")), Wire.asNames(plan.get("types")), (Boolean) plan.get("readsEdges"));
        }
        if (expectsWeights && !upload.hasWeights()) {
            throw new Refusal("The weight is null for every edge. Check the spelling of its property, leave the weight "
                    + "out for an unweighted graph, or give it a default with coalesce().");
        }
    }

    private void readSubset(Object nodes) {
        if (!(nodes instanceof List<?> list)) {
            throw new Refusal("nodes must be a list of nodes, such as collect(node).");
        }
        for (Object entry : list) {
            if (!(entry instanceof Node node)) {
                throw new Refusal("nodes must be a list of nodes, such as collect(node); one item is " + entry + ".");
            }
            upload.add(node);
        }
        isSubset = true;
    }

    /** Returns the node's position, or NodeIndex.ABSENT if the key `nodes` leaves it out. */
    private int admit(Node node) {
        return isSubset ? upload.position(NodeIndex.idOf(node)) : upload.add(node);
    }

    @SuppressWarnings("removal")
    private void readDerived(DerivedGraph graph) {
        long[] ids = graph.nodeIds();
        if (ids.length > 0 && !transaction.getNodeById(ids[0]).getElementId().equals(graph.firstNode())) {
            throw DerivedGraph.notAGraph();
        }
        int[] positions = Arrays.stream(ids).mapToInt(id -> admit(transaction.getNodeById(id))).toArray();
        for (int chunk = 0; chunk < graph.ends().size(); chunk++) {
            long[] ends = graph.ends().get(chunk);
            double[] weights = graph.weights().get(chunk);
            for (int edge = 0; edge < ends.length; edge++) {
                boolean isWeighted = weightKey != null && edge < weights.length;
                Double weight = isWeighted && !DerivedGraph.isNull(weights[edge]) ? weights[edge] : null;
                if (weight != null && weight.isNaN() && !fillsNaN) {
                    throw GraphAggregation.notANumber(weight);
                }
                int source = positions[(int) (ends[edge] >>> Integer.SIZE)];
                connectAdmitted(source, positions[(int) ends[edge]], isWeighted, weight);
            }
        }
    }

    private void connectAdmitted(int source, int target, boolean isWeighted, Object weight) {
        if (source != NodeIndex.ABSENT && target != NodeIndex.ABSENT) {
            expectsWeights |= isWeighted;
            upload.connect(source, target, weight);
        }
    }

    private void readStored(List<String> labels, List<String> typeNames, boolean readsEdges) {
        RelationshipType[] types = typeNames.stream().map(RelationshipType::withName).toArray(RelationshipType[]::new);
        boolean hasAllNodes = labels.isEmpty() && !isSubset;
        if (hasAllNodes) {
            try (ResourceIterable<Node> all = transaction.getAllNodes()) {
                all.forEach(upload::add);
            }
        }
        for (String label : labels) {
            try (ResourceIterator<Node> labelled = transaction.findNodes(Label.label(label))) {
                labelled.forEachRemaining(upload::add);
            }
        }
        if (!readsEdges) {
            return;
        }
        long typed = typeNames.isEmpty() ? count(ANY_RELATIONSHIP) : typeNames.stream().mapToLong(this::countOfType).sum();
        long selected = upload.nodes.size();
        // One pass over the relationships is quicker than visiting each node's, unless few nodes are selected.
        if (!hasAllNodes && count("()") > 2 * selected && typed > SCANS_A_NODE * selected) {
            upload.nodes.forEach(node -> readRelationshipsOf(node, types));
        } else if (typeNames.isEmpty() || SCANS_A_LOOKUP * typed > count(ANY_RELATIONSHIP)) {
            scanRelationships(types, hasAllNodes);
        } else {
            Arrays.stream(types).forEach(type -> findRelationships(type, hasAllNodes));
        }
    }

    /** Each edge is [source, target] or [source, target, weight]; a null target adds the source alone. */
    private void readListed(Object edges) {
        if (!(edges instanceof List<?> list)) {
            throw new Refusal("edges must be a list of [source, target] or [source, target, weight].");
        }
        for (Object entry : list) {
            if (!(entry instanceof List<?> edge && (edge.size() == 2 || edge.size() == 3)
                    && edge.get(0) instanceof Node source && (edge.get(1) == null || edge.get(1) instanceof Node))) {
                throw new Refusal("edges[" + seen + "] must be [source, target] or [source, target, weight], "
                        + "where source and target are nodes; it is " + entry + ".");
            }
            seen++;
            int from = admit(source);
            if (edge.get(1) instanceof Node target) {
                boolean isWeighted = weightKey != null && edge.size() == 3;
                connectAdmitted(from, admit(target), isWeighted, isWeighted ? edge.get(2) : null);
            }
        }
    }

    Map<String, Object> finish() {
        Set<String> nodeKeys = new TreeSet<>();
        upload.nodes.stream().limit(SAMPLE).forEach(node -> node.getPropertyKeys().forEach(nodeKeys::add));
        Map<String, Object> facts = upload.finish();
        facts.putAll(Map.of("nodeKeys", nodeKeys, "relationshipKeys", relationshipKeys, "dangling", dangling));
        return facts;
    }

    /** Neo4j keeps these counts, so nothing is scanned. */
    private long count(String pattern) {
        try (Result result = transaction.execute("MATCH " + pattern + " RETURN count(*) AS count")) {
            return (Long) result.next().get("count");
        }
    }

    /** Cypher decodes escapes even between backticks, so a name with a backslash is counted as all types. */
    private long countOfType(String type) {
        return count(type.contains("\\") ? ANY_RELATIONSHIP : "()-[:`" + type.replace("`", "``") + "`]->()");
    }

    private void scanRelationships(RelationshipType[] types, boolean hasAllNodes) {
        try (ResourceIterable<Relationship> all = transaction.getAllRelationships()) {
            for (Relationship relationship : all) {
                if (types.length == 0 || hasAnyType(relationship, types)) {
                    read(relationship, hasAllNodes);
                }
            }
        }
    }

    private static boolean hasAnyType(Relationship relationship, RelationshipType[] types) {
        for (RelationshipType type : types) {
            if (relationship.isType(type)) {
                return true;
            }
        }
        return false;
    }

    private void findRelationships(RelationshipType type, boolean hasAllNodes) {
        try (ResourceIterator<Relationship> typed = transaction.findRelationships(type)) {
            typed.forEachRemaining(relationship -> read(relationship, hasAllNodes));
        }
    }

    private void readRelationshipsOf(Node node, RelationshipType[] types) {
        try (ResourceIterable<Relationship> outgoing = types.length == 0
                ? node.getRelationships(Direction.OUTGOING)
                : node.getRelationships(Direction.OUTGOING, types)) {
            outgoing.forEach(relationship -> read(relationship, false));
        } catch (NotFoundException deletedMeanwhile) {
            dangling++;
        }
    }

    @SuppressWarnings("removal")
    private void read(Relationship relationship, boolean expectsBothEnds) {
        try {
            int source = upload.position(relationship.getStartNodeId());
            int target = upload.position(relationship.getEndNodeId());
            if (source == NodeIndex.ABSENT || target == NodeIndex.ABSENT) {
                dangling += expectsBothEnds ? 1 : 0;
                return;
            }
            if (!upload.hasWeights() && seen++ < SAMPLE) {
                relationship.getPropertyKeys().forEach(relationshipKeys::add);
            }
            upload.connect(source, target, weightKey == null ? null : relationship.getProperty(weightKey, null));
        } catch (NotFoundException deletedMeanwhile) {
            dangling++;
        }
    }
}
