"""Inferred profiles held against other entities and against requirements. See docs/matching.md."""
