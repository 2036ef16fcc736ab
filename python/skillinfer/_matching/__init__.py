"""Inferred profiles held against other entities and against requirements.

See docs/how-it-works/matching.md.
"""
