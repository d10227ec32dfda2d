"""What every other part stands on: argument checks, immutable values and compiled kernels."""
