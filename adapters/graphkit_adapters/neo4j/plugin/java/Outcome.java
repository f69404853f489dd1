package graphkit;

import java.util.Arrays;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Node;

/** An algorithm's result: a column of values for each name, in the order of {@code nodes}, or else a table. */
record Outcome(
        List<Node> nodes,
        Map<String, Object> columns,
        List<Numbering> numberings,
        Map<String, Object> table,
        Map<String, Object> summary,
        boolean overwrite,
        long readMillis,
        long computeMillis) {

    /** The table that the mode asked for, which by default has a row for each node. */
    Table rows() {
        return table.isEmpty()
                ? new Table(nodes.size(), columns, nodes)
                : new Table(((Long) table.get("size")).intValue(), Wire.asMap(table.get("columns")), nodes);
    }

    Object stored(String name, int row) {
        Map<?, ?> column = (Map<?, ?>) columns.get(name);
        Object values = column.get("values");
        return switch ((String) column.get("type")) {
            case "int" -> ((long[]) values)[row];
            case "bool" -> ((long[]) values)[row] != 0;
            case "float" -> ((double[]) values)[row];
            case "ints" -> {
                int width = ((long[]) values).length / nodes.size();
                yield Arrays.copyOfRange((long[]) values, row * width, (row + 1) * width);
            }
            default -> {
                int width = ((double[]) values).length / nodes.size();
                yield Arrays.copyOfRange((double[]) values, row * width, (row + 1) * width);
            }
        };
    }
}
