"""Random walks: Markov chains with a row for each state."""
