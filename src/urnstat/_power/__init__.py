"""Bounds on how often a score misses a distribution that is far from its reference."""
