"""The partitioner's kernels."""
