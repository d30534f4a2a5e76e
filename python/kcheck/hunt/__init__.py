"""Looks for faults in a compiler by checking the kernels that it makes of random operator chains.

Run it as `kcheck hunt FRAMEWORK`. Its modules are no public interface.
"""
