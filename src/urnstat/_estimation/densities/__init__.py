"""Densities of real numbers: the discrete estimators on a fine grid, and bounds from order statistics."""
