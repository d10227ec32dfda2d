"""Senses, and what agents remember of what they sensed."""
