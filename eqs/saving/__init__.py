"""Saved games: what a world knows, as plain data, and putting that back."""
