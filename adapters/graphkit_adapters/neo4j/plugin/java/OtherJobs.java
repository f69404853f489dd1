package graphkit;

import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;

/** What a write knows for certain about the other graphs and writes of its transaction and its query. */
final class OtherJobs {
    private final Claims claims;
    private final Optional<Claims> outerClaims;
    private final Set<String> properties;
    private final NodeIndex ownGraph = new NodeIndex();

    OtherJobs(Transaction transaction, Map<String, Object> config, Set<String> properties) {
        this.properties = properties;
        claims = Transactions.claimsOf(transaction);
        outerClaims = Transactions.outerClaimsOf(transaction);
        // Only a subset leaves nodes of the write's own graph outside the selection.
        if (config.containsKey("graph") && config.containsKey("nodes")) {
            Arrays.stream(DerivedGraph.fromCypher(config.get("graph")).nodeIds()).forEach(ownGraph::add);
        }
    }

    /** Returns whether the node is in another graph, or another write set one of this write's properties on it. */
    boolean include(Node node) {
        long id = NodeIndex.idOf(node);
        boolean isInOwnGraph = ownGraph.contains(id);
        return claims.isClaimed(id, isInOwnGraph, properties)
                || outerClaims.isPresent() && outerClaims.get().isClaimed(id, isInOwnGraph, properties);
    }

    /** Returns whether the write is in a batch, which commits before the graphs of later batches are known. */
    boolean mayBeUnknown() {
        return outerClaims.isPresent();
    }
}
