"""Saved populations and profiles. docs/formats.md describes the formats."""
