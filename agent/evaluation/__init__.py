"""Measures any back end in self-play against what people did in the same scenarios."""
