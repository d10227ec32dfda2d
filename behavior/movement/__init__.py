"""The leaf that walks: its goal, its route, and its side-steps."""
