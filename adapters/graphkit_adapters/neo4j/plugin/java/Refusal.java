package graphkit;

/** A call that cannot be served, for a reason that the caller can act on. The worker is still sound. */
final class Refusal extends RuntimeException {
    private static final long serialVersionUID = 1;

    Refusal(String message) {
        super(message);
    }
}
