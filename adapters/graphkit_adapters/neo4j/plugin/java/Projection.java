package graphkit;

import java.util.Arrays;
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

/** Reads the graph that a call selects, in the caller's transaction. */
final class Projection {
    /** How many nodes and relationships show which properties are present, for an error's message. */
    private static final int SAMPLE = 100;

    private final Upload upload;
    private final String weightKey;
    private final Set<String> relationshipKeys = new TreeSet<>();
    private long seen;
    private long dangling;

    Projection(Upload upload, String weightKey) {
        this.upload = upload;
        this.weightKey = weightKey;
    }

    void readStored(Transaction transaction, List<String> labels, List<String> typeNames, boolean readsEdges) {
        RelationshipType[] types = typeNames.stream().map(RelationshipType::withName).toArray(RelationshipType[]::new);
        if (labels.isEmpty()) {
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
        // One pass over the store is quicker than visiting each node's relationships, unless few are selected.
        if (labels.isEmpty() || storedNodeCount(transaction) <= 2L * upload.nodes.size()) {
            readAllRelationships(transaction, types, labels.isEmpty());
        } else {
            upload.nodes.forEach(node -> readRelationshipsOf(node, types));
        }
    }

    /** Each edge is [source, target] or [source, target, weight]; a null target adds the source alone. */
    void readListed(Object edges) {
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
            int from = upload.add(source);
            if (edge.get(1) instanceof Node target) {
                upload.connect(from, upload.add(target), edge.size() == 3 && weightKey != null ? edge.get(2) : null);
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

    private static long storedNodeCount(Transaction transaction) {
        try (Result result = transaction.execute("MATCH (node) RETURN count(node) AS count")) {
            return (Long) result.next().get("count");
        }
    }

    private void readAllRelationships(Transaction transaction, RelationshipType[] types, boolean hasAllNodes) {
        if (types.length == 0) {
            try (ResourceIterable<Relationship> all = transaction.getAllRelationships()) {
                all.forEach(relationship -> read(relationship, hasAllNodes));
            }
        }
        Arrays.stream(types).forEach(type -> {
            try (ResourceIterator<Relationship> typed = transaction.findRelationships(type)) {
                typed.forEachRemaining(relationship -> read(relationship, hasAllNodes));
            }
        });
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

    private void read(Relationship relationship, boolean expectsBothEnds) {
        try {
            Integer source = upload.position(relationship.getStartNode());
            Integer target = upload.position(relationship.getEndNode());
            if (source == null || target == null) {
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
