package graphkit;

import java.util.Arrays;
import java.util.LongSummaryStatistics;
import org.neo4j.graphdb.Node;

/**
 * Numbers node ids from 0, in the order of their arrival. Cache misses here dominate a read, so ids that lie close
 * together address the table directly. Others are hashed, with linear probing.
 */
final class NodeIndex {
    static final int ABSENT = -1;

    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private long[] ids = new long[8];
    /** A position plus one, or 0 where empty. At most half are in use. */
    private int[] slots = new int[2 * ids.length];

    private boolean isDirect;
    private long firstId;
    private int size;

    /** The number that ends a node's element id. Its successor in the API formats a string at every call. */
    @SuppressWarnings("removal")
    static long idOf(Node node) {
        return node.getId();
    }

    int size() {
        return size;
    }

    long[] ids(int from, int to) {
        return Arrays.copyOfRange(ids, from, to);
    }

    int position(long id) {
        return isOutsideTable(id) ? ABSENT : slots[slotOf(id)] - 1;
    }

    boolean contains(long id) {
        return position(id) != ABSENT;
    }

    int add(long id) {
        int known = position(id);
        if (known != ABSENT) {
            return known;
        }
        boolean isFull = size == ids.length;
        if (isFull) {
            ids = Arrays.copyOf(ids, 2 * size);
        }
        ids[size++] = id;
        if (isFull || isOutsideTable(id)) {
            // Direct addressing gets another chance only when the size doubles, so rebuilding takes linear time in all.
            rebuild(isFull);
        } else {
            slots[slotOf(id)] = size;
        }
        return size - 1;
    }

    private boolean isOutsideTable(long id) {
        return isDirect && (id < firstId || id - firstId >= slots.length);
    }

    private int slotOf(long id) {
        if (isDirect) {
            return (int) (id - firstId);
        }
        int mask = slots.length - 1;
        int slot = (int) (id * GOLDEN_RATIO >>> Long.numberOfLeadingZeros(mask));
        while (slots[slot] != 0 && ids[slots[slot] - 1] != id) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private void rebuild(boolean mayBeDirect) {
        LongSummaryStatistics range = Arrays.stream(ids, 0, size).summaryStatistics();
        long spare = 4L * ids.length - (range.getMax() - range.getMin() + 1);
        isDirect = mayBeDirect && spare >= 0;
        firstId = range.getMin() - spare / 2;
        slots = new int[(isDirect ? 4 : 2) * ids.length];
        for (int position = 0; position < size; position++) {
            slots[slotOf(ids[position])] = position + 1;
        }
    }
}
