package graphkit;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.neo4j.graphdb.NotFoundException;
import org.neo4j.graphdb.Transaction;
import org.neo4j.procedure.TerminationGuard;

/** What every procedure does. The worker checks the configuration and says what to read. */
public final class Calls {
    public record Stats(
            long nodeCount, long relationshipCount, long readMillis, long computeMillis, Map<String, Object> summary) {}

    public record Entry(
            String name,
            String description,
            List<String> procedures,
            List<String> columns,
            Map<String, Object> options,
            Map<String, Object> help) {}

    /** About what a row of an edge table takes in the heap, with one relationship. */
    private static final int BYTES_FOR_A_ROW = 128;

    private final Transaction transaction;
    private final TerminationGuard guard;

    Calls(Transaction transaction, TerminationGuard guard) {
        this.transaction = transaction;
        this.guard = guard;
    }

    Stream<Entry> list() {
        Map<String, Object> catalog =
                Workers.use(Settings.load(), guard, worker -> worker.ask(Map.of("kind", "describe"), guard));
        return ((List<?>) catalog.get("algorithms")).stream().map(Wire::asMap).map(algorithm -> new Entry(
                (String) algorithm.get("name"),
                (String) algorithm.get("description"),
                Wire.asNames(algorithm.get("procedures")),
                List.copyOf(Wire.asMap(algorithm.get("columns")).keySet()),
                Wire.asMap(algorithm.get("options")),
                Wire.asMap(algorithm.get("help"))));
    }

    Stream<Stats> stats(String algorithm, Map<String, Object> config) {
        Outcome outcome = run(algorithm, "stats", config);
        return Stream.of(new Stats(
                outcome.nodes().size(),
                (Long) outcome.summary().get("edge_count"),
                outcome.readMillis(),
                outcome.computeMillis(),
                outcome.summary()));
    }

    Stream<Writer.Written> write(String algorithm, Map<String, Object> config) {
        Outcome outcome = run(algorithm, "write", config);
        return Stream.of(unlessDeleted(() -> new Writer(transaction, guard, outcome, config).write()));
    }

    /** Runs a mode that yields a table. A stream that names its writeProperty is checked and numbered as a write is. */
    Outcome rows(String algorithm, String mode, Map<String, Object> config) {
        Outcome outcome = run(algorithm, mode, config);
        Set<String> properties = outcome.numberings().stream().map(Numbering::property).collect(Collectors.toSet());
        if (!properties.isEmpty()) {
            unlessDeleted(() -> Holders.fit(transaction, guard, outcome, properties, null));
        }
        return outcome;
    }

    StoredRelationships relationships(Outcome outcome) {
        return unlessDeleted(() -> new StoredRelationships(outcome.rows(), outcome.table(), guard));
    }

    /** The worker is free again before any row is returned, so a query may call graphkit for each row. */
    private Outcome run(String algorithm, String mode, Map<String, Object> given) {
        Map<String, Object> config = given == null ? Map.of() : given;
        Settings settings = Settings.load();
        return unlessDeleted(() -> Workers.use(settings, guard, worker -> {
            long start = System.nanoTime();
            Map<String, Object> plan = worker.ask(request(algorithm, mode, Projection.withoutGraphs(config)), guard);
            double missingWeight = ((Number) plan.get("missingWeight")).doubleValue();
            Upload upload =
                    new Upload(transaction, worker, guard, settings, Wire.asNames(plan.get("nodeProperties")), missingWeight);
            Projection projection =
                    new Projection(transaction, upload, (String) plan.get("weight"), (Boolean) plan.get("fillsNaN"));
            projection.read(config, plan);
            Map<String, Object> facts = projection.finish();
            if (mode.equals("write")) {
                restoreCleared(upload, config.get("seedProperty"));
            }
            facts.put("seeds", Seeds.read(transaction, guard, upload.nodes, config.get("seedProperty")));
            Map<String, Object> reply = worker.ask(Map.of("kind", "run", "facts", facts), guard);
            long computeMillis = (Long) reply.get("computeMillis");
            return new Outcome(
                    upload.nodes,
                    Wire.asMap(reply.get("columns")),
                    ((List<?>) reply.get("numberings")).stream().map(Numbering::fromWorker).toList(),
                    Wire.asMap(reply.get("table")),
                    Wire.asMap(reply.get("summary")),
                    (Boolean) plan.get("overwrite"),
                    millisSince(start) - computeMillis,
                    computeMillis);
        }));
    }

    /** Puts back what an earlier clearStale of this transaction took from later graphs, and from this call's seed. */
    private void restoreCleared(Upload upload, Object seedProperty) {
        Claims claims = Transactions.claimsOf(transaction);
        claims.restoreGraphs();
        if (seedProperty instanceof String name) {
            claims.restore(name, node -> upload.position(NodeIndex.idOf(node)) != NodeIndex.ABSENT);
        }
    }

    private static <T> T unlessDeleted(Supplier<T> work) {
        try {
            return work.get();
        } catch (NotFoundException deleted) {
            throw new Refusal("A node was deleted while graphkit was running; nothing was written. Run the call again.");
        }
    }

    private Map<String, Object> request(String algorithm, String mode, Map<String, Object> config) {
        List<String> labels = new ArrayList<>();
        List<String> types = new ArrayList<>();
        transaction.getAllLabelsInUse().forEach(label -> labels.add(label.name()));
        transaction.getAllRelationshipTypesInUse().forEach(type -> types.add(type.name()));
        return Map.of(
                "kind", "call", "algorithm", algorithm, "mode", mode, "config", config, "labels", labels, "types", types,
                "maxRows", Runtime.getRuntime().maxMemory() / 2 / BYTES_FOR_A_ROW);
    }

    private static long millisSince(long start) {
        return (System.nanoTime() - start) / 1_000_000;
    }
}
