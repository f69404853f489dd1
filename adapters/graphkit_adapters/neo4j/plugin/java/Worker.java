package graphkit;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.BufferedReader;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.neo4j.procedure.TerminationGuard;

/** One Python process, reached through its pipes. It serves one call at a time. */
final class Worker {
    static final long POLL_MILLIS = 50;

    /** The server's own environment may hold passwords, so the worker gets only these variables. */
    private static final String INHERITED =
            "(?i)PATH|HOME|LANG|LC_\\w+|TMPDIR|TEMP|XDG_CACHE_HOME|LD_LIBRARY_PATH|(NUMBA|OPENBLAS|OMP)_\\w+"
                    + "|SYSTEMROOT|USERPROFILE|LOCALAPPDATA";

    final String python;
    private final Process process;
    private final DataOutputStream out;
    private final DataInputStream in;
    private final Thread errorReader = daemon(this::readErrors);
    /** Pipes block, so they are used from this thread while the caller's watches for cancellation. */
    private final ExecutorService pipes = Executors.newSingleThreadExecutor(Worker::daemon);

    private Future<Object> sending = CompletableFuture.completedFuture(null);
    private volatile String lastError = "";

    Worker(String python) {
        this.python = python;
        ProcessBuilder builder = new ProcessBuilder(python, "-P", "-m", "graphkit_adapters.neo4j.plugin.worker");
        builder.environment().keySet().removeIf(name -> !name.matches(INHERITED));
        try {
            process = builder.start();
        } catch (IOException error) {
            throw new Refusal("Cannot start the Python named in " + Settings.FILE + ": " + error.getMessage());
        }
        out = new DataOutputStream(new BufferedOutputStream(process.getOutputStream(), 1 << 16));
        in = new DataInputStream(new BufferedInputStream(process.getInputStream(), 1 << 16));
        errorReader.start();
    }

    /** Returns while the message is on its way, so that the caller can read on. It must leave the message alone. */
    void send(Map<String, ?> message, TerminationGuard guard) {
        await(guard, sending);
        sending = pipes.submit(() -> {
            Wire.write(out, message);
            out.flush();
            return null;
        });
    }

    Map<String, Object> ask(Map<String, ?> message, TerminationGuard guard) {
        send(message, guard);
        await(guard, sending);
        Map<String, Object> reply = Wire.asMap(await(guard, pipes.submit(() -> Wire.read(in))));
        if (reply.get("error") instanceof String error) {
            throw new Refusal(error);
        }
        return reply;
    }

    boolean isAlive() {
        return !pipes.isShutdown() && process.isAlive();
    }

    void kill() {
        process.destroyForcibly();
        pipes.shutdownNow();
    }

    private Object await(TerminationGuard guard, Future<Object> pending) {
        try {
            while (true) {
                guard.check();
                try {
                    return pending.get(POLL_MILLIS, TimeUnit.MILLISECONDS);
                } catch (TimeoutException stillWorking) {
                    continue;
                } catch (ExecutionException broken) {
                    throw new IllegalStateException(causeOfDeath(broken.getCause()));
                }
            }
        } catch (InterruptedException interrupted) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException("The call was interrupted.");
        }
    }

    private String causeOfDeath(Throwable symptom) throws InterruptedException {
        boolean hasEnded = process.waitFor(1, TimeUnit.SECONDS);
        errorReader.join(POLL_MILLIS);
        String cause = hasEnded ? "exit status " + process.exitValue() : symptom.toString();
        return ("graphkit's Python worker stopped (" + cause + "). The next call starts a new one. " + lastError).strip();
    }

    private void readErrors() {
        try (BufferedReader errors = process.errorReader()) {
            for (String line = errors.readLine(); line != null; line = errors.readLine()) {
                lastError = line;
            }
        } catch (IOException killed) {
            lastError = "";
        }
    }

    private static Thread daemon(Runnable task) {
        Thread thread = new Thread(task, "graphkit-worker");
        thread.setDaemon(true);
        return thread;
    }
}
