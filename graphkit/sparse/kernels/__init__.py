"""The kernels that several methods share."""
