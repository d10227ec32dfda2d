"""Filters, scores and picks say what the numbers mean."""
