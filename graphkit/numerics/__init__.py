"""Drivers: the methods in plain Python, over the kernels. They know arrays, never ids or stores."""
