"""Exact K-nearest-neighbour search with tie handling."""
