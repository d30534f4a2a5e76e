"""Random kernels for the faults that do not crash."""
