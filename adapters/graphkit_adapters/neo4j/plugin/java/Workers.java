package graphkit;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.function.Function;
import org.neo4j.procedure.TerminationGuard;

/**
 * The server's workers. A call has one to itself, or waits its turn. A worker exits when its input pipe closes, so
 * none outlives the server, however that ends.
 */
final class Workers {
    private static final Deque<Worker> IDLE = new ArrayDeque<>();
    private static final Deque<Thread> WAITING = new ArrayDeque<>();
    private static int busy;

    private Workers() {}

    static <T> T use(Settings settings, TerminationGuard guard, Function<Worker, T> work) {
        Worker worker = awaitTurn(settings, guard);
        boolean isSound = false;
        try {
            if (worker == null) {
                worker = new Worker(settings.python());
                checkVersion(worker, guard);
            }
            try {
                T outcome = work.apply(worker);
                isSound = true;
                return outcome;
            } catch (Refusal refusal) {
                worker.send(Map.of("kind", "forget"), guard);
                isSound = true;
                throw refusal;
            }
        } finally {
            release(worker, isSound);
        }
    }

    /** Returns an idle worker, or null if the caller is to start one. */
    private static synchronized Worker awaitTurn(Settings settings, TerminationGuard guard) {
        WAITING.add(Thread.currentThread());
        try {
            while (busy >= settings.maxWorkers() || WAITING.peek() != Thread.currentThread()) {
                guard.check();
                Workers.class.wait(Worker.POLL_MILLIS);
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The call was interrupted.");
        } finally {
            WAITING.remove(Thread.currentThread());
            Workers.class.notifyAll();
        }
        busy++;
        for (Worker worker = IDLE.poll(); worker != null; worker = IDLE.poll()) {
            if (worker.isAlive() && worker.python.equals(settings.python())) {
                return worker;
            }
            worker.kill();
        }
        return null;
    }

    /** Killing the worker is also what stops a cancelled computation. */
    private static synchronized void release(Worker worker, boolean isSound) {
        if (isSound) {
            IDLE.push(worker);
        } else if (worker != null) {
            worker.kill();
        }
        busy--;
        Workers.class.notifyAll();
    }

    private static void checkVersion(Worker worker, TerminationGuard guard) {
        Object version = worker.ask(Map.of("kind", "describe"), guard).get("version");
        if (!Procedures.VERSION.equals(version)) {
            throw new Refusal("graphkit's JAR is version " + Procedures.VERSION + " but its Python worker is version "
                    + version + ". Run `graphkit neo4j install` again, and restart Neo4j.");
        }
    }
}
