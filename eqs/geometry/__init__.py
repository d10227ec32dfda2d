"""Kernels and the spatial index, over plain arrays of shapes."""
