"""`read` and `write`, which find a store's adapter, and files that appear whole or not at all."""
