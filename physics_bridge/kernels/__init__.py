"""Compiled geometry over the mirror's tables."""
