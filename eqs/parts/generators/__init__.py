"""Generators make the items that a query weighs."""
