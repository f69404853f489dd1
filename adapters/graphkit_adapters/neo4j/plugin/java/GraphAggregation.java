package graphkit;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Node;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.Context;
import org.neo4j.procedure.Description;
import org.neo4j.procedure.Name;
import org.neo4j.procedure.UserAggregationFunction;
import org.neo4j.procedure.UserAggregationResult;
import org.neo4j.procedure.UserAggregationUpdate;

/** The aggregation graphkit.graph(), which gathers a query's rows into a {@link DerivedGraph}. */
public final class GraphAggregation {
    @Context public Transaction transaction;

    @UserAggregationFunction("graphkit.graph")
    @Description("Gather rows of source, target and perhaps weight into a graph, for the key `graph` of any algorithm. "
            + "A null target adds the source alone.")
    public Builder graph() {
        return new Builder(Transactions.claimsOf(transaction));
    }

    public static final class Builder {
        /** Small enough that the garbage collector needs no long run of free memory for a chunk. */
        private static final int CHUNK = 16_384;

        private static final double[] NO_WEIGHTS = {};

        /** The default weight is not null, since null is what a misspelt property gives. */
        private static final String UNWEIGHTED = "unweighted";

        private final Claims claims;
        private final Settings settings = Settings.load();
        private final NodeIndex index = new NodeIndex();
        private final List<long[]> endChunks = new ArrayList<>();
        private final List<double[]> weightChunks = new ArrayList<>();
        private String firstNode = "";
        private long edgeCount;
        private long edgeBytes;

        /** The open chunk starts small, since a query may build a graph for each of many groups. */
        private long[] ends = new long[8];

        private double[] weights = NO_WEIGHTS;
        private boolean hasWeights;
        private int filled;

        Builder(Claims claims) {
            this.claims = claims;
        }

        @UserAggregationUpdate
        public void add(
                @Name("source") Node source,
                @Name("target") Node target,
                @Name(value = "weight", defaultValue = UNWEIGHTED) Object weight) {
            if (source == null && target != null) {
                throw new Refusal("graphkit.graph got a target with a null source. A lone node goes in source.");
            }
            if (source != null) {
                int from = position(source);
                if (target != null) {
                    connect(from, position(target), weight);
                }
            }
        }

        @UserAggregationResult
        public Map<String, Object> result() {
            closeChunk();
            return new DerivedGraph(firstNode, index.ids(0, index.size()), endChunks, weightChunks).toCypher();
        }

        private int position(Node node) {
            int count = index.size();
            int position = index.add(NodeIndex.idOf(node));
            if (count == 0) {
                firstNode = node.getElementId();
            }
            if (position == count) {
                // Neo4j may ask for a group's result only after it has passed on the groups before it.
                claims.addToGraph(NodeIndex.idOf(node));
            }
            if (position == count && count % CHUNK == 0) {
                checkSize();
            }
            return position;
        }

        private void connect(int source, int target, Object weight) {
            if (filled == CHUNK) {
                closeChunk();
            } else if (filled == ends.length) {
                ends = Arrays.copyOf(ends, 2 * filled);
            }
            boolean isWeighted = !UNWEIGHTED.equals(weight);
            // Every row has the same arguments, so the default beside other weights is a text from the data.
            if (edgeCount + filled > 0 && isWeighted != hasWeights) {
                throw notANumber(UNWEIGHTED);
            }
            hasWeights = isWeighted;
            if (isWeighted) {
                if (weights.length < ends.length) {
                    weights = Arrays.copyOf(weights, ends.length);
                }
                weights[filled] = weight == null ? DerivedGraph.NULL_WEIGHT : asNumber(weight);
            }
            ends[filled++] = Upload.pack(source, target);
        }

        private void closeChunk() {
            int weightCount = Math.min(filled, weights.length);
            endChunks.add(Arrays.copyOf(ends, filled));
            weightChunks.add(Arrays.copyOf(weights, weightCount));
            edgeCount += filled;
            edgeBytes += (long) Long.BYTES * filled + (long) Double.BYTES * weightCount;
            weights = NO_WEIGHTS;
            filled = 0;
            checkSize();
        }

        private void checkSize() {
            settings.checkNodeCount(index.size());
            settings.checkRelationshipCount(edgeCount);
            settings.checkDerivedEdges(edgeCount, edgeBytes);
        }

        private static double asNumber(Object weight) {
            if (weight instanceof Number number) {
                return number.doubleValue();
            }
            if (weight instanceof Boolean flag) {
                return flag ? 1 : 0;
            }
            throw notANumber(weight);
        }
    }

    static Refusal notANumber(Object weight) {
        return new Refusal("graphkit.graph got the weight '" + weight + "'; a weight must be a number or null.");
    }
}
