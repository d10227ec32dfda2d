"""Routes round the scenery, on a visibility graph that is built only where searches go."""
