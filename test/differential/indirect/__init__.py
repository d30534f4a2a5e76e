"""Random kernels that pass indices through memory, warps and atomics."""
