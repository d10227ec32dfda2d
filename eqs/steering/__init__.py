"""All of a world's walks, stepped together."""
