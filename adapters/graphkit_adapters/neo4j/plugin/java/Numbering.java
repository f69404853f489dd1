package graphkit;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.neo4j.graphdb.Node;

/**
 * Where the numbers in a property of labels come from. The library's own form is graphkit/model/numbering.py.
 *
 * @param columns the outcome's columns whose rows end in these numbers
 * @param firstNew groups from this number on continue no earlier group
 * @param isIndex whether the numbers count parts or sides from 0, so that other jobs are expected to hold them too
 * @param refusal the message for replacing stored labels, or null if the seed is sound or none was asked for
 * @param isSeedAbsent whether the seed is another property, which no node has
 */
record Numbering(
        String property, List<String> columns, long firstNew, boolean isIndex, String refusal, boolean isSeedAbsent) {
    static final long NO_GROUP = -1;

    static Numbering fromWorker(Object value) {
        Map<String, Object> map = Wire.asMap(value);
        return new Numbering(
                (String) map.get("property"),
                Wire.asNames(map.get("columns")),
                (Long) map.get("firstNew"),
                (Boolean) map.get("isIndex"),
                (String) map.get("refusal"),
                (Boolean) map.get("isSeedAbsent"));
    }

    static boolean isWhole(Object value) {
        return value instanceof Number number && number.doubleValue() == number.longValue();
    }

    /** Returns the number of the node's group in the property, which is negative if it has none. */
    long numberOf(Node node) {
        Object value = node.getProperty(property, null);
        return isWhole(value) ? ((Number) value).longValue() : NO_GROUP;
    }

    /** Refuses to replace the node's label if the seed is faulty. A negative number is no label. */
    void checkReplacing(Node node) {
        Object value = node.getProperty(property, NO_GROUP);
        if (!isWhole(value) || ((Number) value).longValue() >= 0) {
            throw new Refusal(refusal);
        }
    }

    /** Numbers the outcome's new groups in the same order, skipping the numbers that other nodes hold. */
    void avoid(Set<Long> held, Outcome outcome) {
        long[] taken = held.stream().mapToLong(Long::longValue).filter(number -> number >= firstNew).sorted().toArray();
        if (taken.length == 0) {
            return;
        }
        for (String column : columns) {
            long[] values = (long[]) outcome.rows().values(column);
            int width = values.length / outcome.nodes().size();
            IntStream.range(0, outcome.nodes().size())
                    .map(row -> (row + 1) * width - 1)
                    .forEach(place -> values[place] += skipped(taken, values[place]));
        }
    }

    /** Returns how many of the taken numbers lie at or below the label's new place. */
    private static int skipped(long[] taken, long label) {
        int low = 0;
        int high = taken.length;
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (taken[middle] - middle <= label) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }
}
