"""Small games that use the library. Run them with `python -m demos`."""
