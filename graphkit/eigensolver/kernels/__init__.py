"""The eigensolver's kernels."""
