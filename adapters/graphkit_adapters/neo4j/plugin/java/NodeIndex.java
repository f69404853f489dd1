package graphkit;

import java.util.Arrays;
import org.neo4j.graphdb.Node;

/** Numbers node ids from 0, in the order of their arrival: a hash table with open addressing, in primitive arrays. */
final class NodeIndex {
    static final int ABSENT = -1;

    private static final long GOLDEN_RATIO = 0x9E3779B97F4A7C15L;

    private long[] ids = new long[8];
    /** A position plus one, or 0 where empty. At most half are in use. */
    private int[] slots = new int[2 * ids.length];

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
        return slots[slotOf(id)] - 1;
    }

    int add(long id) {
        int known = position(id);
        if (known != ABSENT) {
            return known;
        }
        if (size == ids.length) {
            grow();
        }
        ids[size] = id;
        slots[slotOf(id)] = size + 1;
        return size++;
    }

    private int slotOf(long id) {
        int mask = slots.length - 1;
        int slot = (int) (id * GOLDEN_RATIO >>> Long.numberOfLeadingZeros(mask));
        while (slots[slot] != 0 && ids[slots[slot] - 1] != id) {
            slot = (slot + 1) & mask;
        }
        return slot;
    }

    private void grow() {
        ids = Arrays.copyOf(ids, 2 * size);
        slots = new int[2 * ids.length];
        for (int position = 0; position < size; position++) {
            slots[slotOf(ids[position])] = position + 1;
        }
    }
}
