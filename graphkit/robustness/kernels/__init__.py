"""The kernels that find weak links."""
