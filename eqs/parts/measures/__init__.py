"""Measures give each item a number."""
