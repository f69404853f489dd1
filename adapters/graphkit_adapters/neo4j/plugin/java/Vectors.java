package graphkit;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Result;
import org.neo4j.graphdb.Transaction;

/** Reads VECTOR values. Their Java interface gives no coordinates, and Neo4j 5.26 lacks it, so Cypher converts them. */
final class Vectors {
    private static final Class<?> VECTOR = vectorInterface();
    /** Cypher boxes each coordinate, so few vectors are converted at a time. */
    private static final int BATCH = 256;

    private static final String CONVERT = "CYPHER 25 UNWIND $vectors AS vector RETURN toFloatList(vector) AS list";

    private Vectors() {}

    /** Replaces each vector among the values with an array of its coordinates. */
    static Object[] asArrays(Transaction transaction, Object[] values) {
        if (VECTOR == null) {
            return values;
        }
        for (int start = 0; start < values.length; start += BATCH) {
            int end = Math.min(start + BATCH, values.length);
            List<Object> vectors = Arrays.stream(values, start, end).filter(VECTOR::isInstance).toList();
            if (vectors.isEmpty()) {
                continue;
            }
            try (Result lists = transaction.execute(CONVERT, Map.of("vectors", vectors))) {
                for (int i = start; i < end; i++) {
                    if (VECTOR.isInstance(values[i])) {
                        List<?> list = (List<?>) lists.next().get("list");
                        values[i] = list.stream().mapToDouble(item -> ((Number) item).doubleValue()).toArray();
                    }
                }
            }
        }
        return values;
    }

    private static Class<?> vectorInterface() {
        try {
            return Class.forName("org.neo4j.graphdb.Vector");
        } catch (ClassNotFoundException olderRelease) {
            return null;
        }
    }
}
