"""Routes round the scenery, from above and from the side. Graphs are built only where searches go."""
