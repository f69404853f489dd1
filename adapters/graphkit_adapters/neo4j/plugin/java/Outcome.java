package graphkit;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;

/** An algorithm's result: a column of values for each name, in the order of {@code nodes}. */
record Outcome(
        List<Node> nodes,
        Map<String, Object> columns,
        Map<String, Object> summary,
        boolean overwrite,
        long readMillis,
        long computeMillis) {

    <T> Stream<T> rows(IntFunction<T> row) {
        return IntStream.range(0, nodes.size()).mapToObj(row);
    }

    /** As Cypher holds it; null where the column was not computed. */
    Object value(String name, int row) {
        Object stored = columns.containsKey(name) ? stored(name, row) : null;
        return stored instanceof double[] vector ? Arrays.stream(vector).boxed().toList() : stored;
    }

    List<Double> vector(String name, int row) {
        return value(name, row) instanceof List<?> items ? items.stream().map(Double.class::cast).toList() : null;
    }

    Object stored(String name, int row) {
        Map<?, ?> column = (Map<?, ?>) columns.get(name);
        Object values = column.get("values");
        return switch ((String) column.get("type")) {
            case "int" -> ((long[]) values)[row];
            case "bool" -> ((long[]) values)[row] != 0;
            case "float" -> ((double[]) values)[row];
            default -> {
                int width = ((double[]) values).length / nodes.size();
                yield Arrays.copyOfRange((double[]) values, row * width, (row + 1) * width);
            }
        };
    }
}
