"""How code runs: compilation, threads, memory, progress, timers and debug checks."""
