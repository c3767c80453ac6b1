"""Exact checks on groups of outcomes, which the default test joins and findings report."""
