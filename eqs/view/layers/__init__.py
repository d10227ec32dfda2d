"""What a picture of a result is made of: the world, the items, the landmarks and the legend."""
