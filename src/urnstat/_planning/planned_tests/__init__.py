"""The tests that a plan can stand for: how each is found, run, described, bounded and drawn."""
