package graphkit;

import java.util.AbstractList;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.neo4j.graphdb.Node;

/**
 * Columns from the worker, as Cypher's values. Each method looks its column up once, and returns what reads a row from
 * the array. A column that was not computed is null in every row.
 */
record Table(int size, Map<String, Object> columns, List<Node> nodes) {
    <T> Stream<T> rows(IntFunction<T> row) {
        return IntStream.range(0, size).mapToObj(row);
    }

    IntFunction<Long> integers(String name) {
        return values(name) instanceof long[] values ? row -> values[row] : row -> null;
    }

    /** A negative label is no group. */
    IntFunction<Long> labels(String name) {
        return values(name) instanceof long[] values ? row -> values[row] < 0 ? null : values[row] : row -> null;
    }

    /** The worker's NaN is an unknown number. */
    IntFunction<Double> floats(String name) {
        return values(name) instanceof double[] values
                ? row -> Double.isNaN(values[row]) ? null : values[row]
                : row -> null;
    }

    IntFunction<Boolean> flags(String name) {
        return values(name) instanceof long[] values ? row -> values[row] != 0 : row -> null;
    }

    IntFunction<String> texts(String name) {
        return values(name) instanceof List<?> values ? row -> (String) values.get(row) : row -> null;
    }

    IntFunction<Node> nodes(String name) {
        return values(name) instanceof long[] values
                ? row -> values[row] < 0 ? null : nodes.get((int) values[row])
                : row -> null;
    }

    IntFunction<List<Node>> nodeLists(String name) {
        long[] offsets = (long[]) ((Map<?, ?>) columns.get(name)).get("offsets");
        IntFunction<Node> items = nodes(name);
        return row -> slice(items, (int) offsets[row], (int) (offsets[row + 1] - offsets[row]));
    }

    IntFunction<List<Double>> floatLists(String name) {
        return values(name) instanceof double[] values ? lists(item -> values[item], values.length) : row -> null;
    }

    IntFunction<List<Long>> integerLists(String name) {
        return values(name) instanceof long[] values ? lists(item -> values[item], values.length) : row -> null;
    }

    Object values(String name) {
        return columns.get(name) instanceof Map<?, ?> column ? column.get("values") : null;
    }

    private <T> IntFunction<List<T>> lists(IntFunction<T> items, int count) {
        int width = count / size;
        return row -> slice(items, row * width, width);
    }

    /** Neo4j copies each list that it is given, so a view spares a second copy. */
    private static <T> List<T> slice(IntFunction<T> items, int start, int length) {
        return new AbstractList<>() {
            @Override
            public T get(int index) {
                return items.apply(start + index);
            }

            @Override
            public int size() {
                return length;
            }
        };
    }
}
