"""The checked table, and what can be said of it without fitting anything."""
