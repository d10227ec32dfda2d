"""The agents of one run, and their places and items as tables."""
