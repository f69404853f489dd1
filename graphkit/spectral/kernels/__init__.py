"""The kernels of sweep cuts and minimum cuts."""
