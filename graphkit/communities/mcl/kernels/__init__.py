"""The kernels of Markov clustering."""
