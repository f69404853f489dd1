package graphkit;

import java.io.IOException;
import java.io.Reader;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;

/** The operator's settings, from the file beside the JAR. Nothing here comes from Cypher. */
record Settings(String python, int maxWorkers, long maxNodes, long maxRelationships) {
    static final String FILE = "graphkit.properties";

    /** A node's handle, its entry in the index of positions, and its results. */
    private static final long BYTES_A_NODE = 120;

    /** Read for every call, so that a change needs no restart. */
    static Settings load() {
        Properties properties = new Properties();
        try (Reader reader = Files.newBufferedReader(jar().resolveSibling(FILE))) {
            properties.load(reader);
        } catch (IOException | URISyntaxException error) {
            throw new Refusal("Cannot read " + FILE + " beside graphkit's JAR. Run `graphkit neo4j install`.");
        }
        return new Settings(
                properties.getProperty("python", "").strip(),
                (int) Math.min(positive(properties, "maxWorkers"), Integer.MAX_VALUE),
                positive(properties, "maxNodes"),
                positive(properties, "maxRelationships"));
    }

    void checkNodeCount(long count) {
        if (count > maxNodes) {
            throw tooLarge(maxNodes + " nodes, the maxNodes of " + FILE);
        }
        long heapShare = Runtime.getRuntime().maxMemory() / 2 / maxWorkers / BYTES_A_NODE;
        if (count > heapShare) {
            throw tooLarge(heapShare + " nodes, which is what " + maxWorkers + " calls fit in half the server's heap");
        }
    }

    void checkRelationshipCount(long count) {
        if (count > maxRelationships) {
            throw tooLarge(maxRelationships + " relationships, the maxRelationships of " + FILE);
        }
    }

    /** Cypher copies a derived graph's arrays when it hands them to a procedure, so they count twice. */
    void checkDerivedEdges(long count, long bytes) {
        if (2 * bytes > Runtime.getRuntime().maxMemory() / 2) {
            throw tooLarge("about " + count + " derived edges, which is what fits in half the server's heap");
        }
    }

    private static Refusal tooLarge(String limit) {
        return new Refusal("The graph is past the limit of " + limit + ". Select less, or analyse it over Bolt.");
    }

    private static Path jar() throws URISyntaxException {
        return Path.of(Settings.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    }

    private static long positive(Properties properties, String key) {
        String text = properties.getProperty(key, "").strip();
        if (!text.matches("[1-9][0-9]{0,17}")) {
            throw new Refusal(key + " in " + FILE + " must be a whole number above zero, not '" + text + "'.");
        }
        return Long.parseLong(text);
    }
}
