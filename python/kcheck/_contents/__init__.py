"""Judges a Triton launch by what its tensors hold, or finds what they must hold."""
