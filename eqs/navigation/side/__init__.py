"""Routes from the side: over floors, and by drops, jumps and links between them.

Everything here is in gravity's frame, where u runs across and h up, and is about the walker's position: each shape
is grown by the walker's outline into an obstacle, so that the walker is a point.
"""
