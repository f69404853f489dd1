package graphkit;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Relationship;
import org.neo4j.graphdb.RelationshipType;
import org.neo4j.graphdb.ResourceIterable;
import org.neo4j.procedure.TerminationGuard;

/**
 * The selected relationships that merged into each row of an edge table, in either direction. They are found after the
 * run, so that no other mode pays to remember them. The worker says which end of each edge to scan, and sorts the rows
 * by it, so a node's relationships are read at most once.
 */
final class StoredRelationships implements IntFunction<List<Relationship>> {
    private final List<Relationship> found = new ArrayList<>();
    private final int[] starts;
    private final int[] ends;
    private final RelationshipType[] types;
    private final TerminationGuard guard;

    StoredRelationships(Table table, Map<String, Object> reply, TerminationGuard guard) {
        this.guard = guard;
        starts = new int[table.size()];
        ends = new int[table.size()];
        types = Wire.asNames(reply.get("types")).stream()
                .map(RelationshipType::withName)
                .toArray(RelationshipType[]::new);
        long[] rows = (long[]) reply.get("storedRows");
        long[] scanned = (long[]) reply.get("scanned");
        long[] sources = (long[]) table.values("source");
        long[] targets = (long[]) table.values("target");
        for (int next = 0; next < rows.length; ) {
            int first = next;
            long node = scanned[first];
            List<Node> neighbours = new ArrayList<>();
            for (; next < rows.length && scanned[next] == node; next++) {
                int row = (int) rows[next];
                neighbours.add(table.nodes().get((int) (sources[row] == node ? targets[row] : sources[row])));
            }
            Map<Node, List<Relationship>> joining = scan(table.nodes().get((int) node), neighbours);
            for (int i = first; i < next; i++) {
                starts[(int) rows[i]] = found.size();
                found.addAll(joining.get(neighbours.get(i - first)));
                ends[(int) rows[i]] = found.size();
            }
        }
    }

    @Override
    public List<Relationship> apply(int row) {
        return found.subList(starts[row], ends[row]);
    }

    private Map<Node, List<Relationship>> scan(Node node, List<Node> neighbours) {
        guard.check();
        Map<Node, List<Relationship>> joining = new HashMap<>();
        neighbours.forEach(neighbour -> joining.put(neighbour, new ArrayList<>(1)));
        try (ResourceIterable<Relationship> all =
                types.length == 0 ? node.getRelationships() : node.getRelationships(types)) {
            for (Relationship relationship : all) {
                List<Relationship> wanted = joining.get(relationship.getOtherNode(node));
                if (wanted != null) {
                    wanted.add(relationship);
                }
            }
        }
        return joining;
    }
}
