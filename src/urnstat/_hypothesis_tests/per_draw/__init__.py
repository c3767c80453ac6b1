"""The test of draws that each have their own reference. docs/proofs/per-draw.md proves it."""

from urnstat._hypothesis_tests.per_draw.judge import per_draw_test

__all__ = ["per_draw_test"]
