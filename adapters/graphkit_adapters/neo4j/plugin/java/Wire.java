package graphkit;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.neo4j.graphdb.Entity;

/** Values on the worker's pipes: a tag byte, then big-endian data. The other end is graphkit/worker/wire.py. */
final class Wire {
    private Wire() {}

    static void write(DataOutputStream out, Object value) throws IOException {
        if (value == null) {
            out.write('N');
        } else if (value instanceof Boolean flag) {
            out.write(flag ? 'T' : 'F');
        } else if (value instanceof Double || value instanceof Float) {
            out.write('d');
            out.writeDouble(((Number) value).doubleValue());
        } else if (value instanceof Number number) {
            out.write('q');
            out.writeLong(number.longValue());
        } else if (value instanceof long[] numbers) {
            ByteBuffer bytes = ByteBuffer.allocate(Long.BYTES * numbers.length);
            bytes.asLongBuffer().put(numbers);
            writeBytes(out, 'Q', bytes.array());
        } else if (value instanceof double[] numbers) {
            ByteBuffer bytes = ByteBuffer.allocate(Double.BYTES * numbers.length);
            bytes.asDoubleBuffer().put(numbers);
            writeBytes(out, 'D', bytes.array());
        } else if (value instanceof Map<?, ?> map) {
            out.write('M');
            out.writeInt(map.size());
            for (Map.Entry<?, ?> entry : map.entrySet()) {
                write(out, entry.getKey());
                write(out, entry.getValue());
            }
        } else if (value instanceof Collection<?> items) {
            write(out, items.toArray());
        } else if (value.getClass().isArray()) {
            out.write('L');
            out.writeInt(Array.getLength(value));
            for (int i = 0; i < Array.getLength(value); i++) {
                write(out, Array.get(value, i));
            }
        } else {
            String text = value instanceof Entity entity ? entity.getElementId() : value.toString();
            writeBytes(out, 'S', text.getBytes(StandardCharsets.UTF_8));
        }
    }

    static Object read(DataInputStream in) throws IOException {
        int tag = in.readByte();
        return switch (tag) {
            case 'N' -> null;
            case 'T', 'F' -> tag == 'T';
            case 'd' -> in.readDouble();
            case 'q' -> in.readLong();
            case 'S' -> new String(readBytes(in).array(), StandardCharsets.UTF_8);
            case 'Q' -> readLongs(readBytes(in));
            case 'D' -> readDoubles(readBytes(in));
            case 'L' -> readList(in);
            case 'M' -> readMap(in);
            default -> throw new IOException("it does not speak graphkit's protocol");
        };
    }

    /** A map that was read, with its keys typed as the text that they are. */
    static Map<String, Object> asMap(Object value) {
        Map<String, Object> map = new LinkedHashMap<>();
        ((Map<?, ?>) value).forEach((key, item) -> map.put((String) key, item));
        return map;
    }

    static List<String> asNames(Object value) {
        return ((List<?>) value).stream().map(String.class::cast).toList();
    }

    private static void writeBytes(DataOutputStream out, char tag, byte[] bytes) throws IOException {
        out.write(tag);
        out.writeInt(bytes.length);
        out.write(bytes);
    }

    private static ByteBuffer readBytes(DataInputStream in) throws IOException {
        byte[] bytes = new byte[in.readInt()];
        in.readFully(bytes);
        return ByteBuffer.wrap(bytes);
    }

    private static long[] readLongs(ByteBuffer bytes) {
        long[] numbers = new long[bytes.remaining() / Long.BYTES];
        bytes.asLongBuffer().get(numbers);
        return numbers;
    }

    private static double[] readDoubles(ByteBuffer bytes) {
        double[] numbers = new double[bytes.remaining() / Double.BYTES];
        bytes.asDoubleBuffer().get(numbers);
        return numbers;
    }

    private static List<Object> readList(DataInputStream in) throws IOException {
        List<Object> items = new ArrayList<>();
        for (int left = in.readInt(); left > 0; left--) {
            items.add(read(in));
        }
        return items;
    }

    private static Map<Object, Object> readMap(DataInputStream in) throws IOException {
        Map<Object, Object> map = new LinkedHashMap<>();
        for (int left = in.readInt(); left > 0; left--) {
            map.put(read(in), read(in));
        }
        return map;
    }
}
