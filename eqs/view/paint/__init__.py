"""Pixels: cameras, colours, text and marks. Nothing here knows of queries."""
