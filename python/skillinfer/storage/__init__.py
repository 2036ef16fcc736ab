"""Plain state to bytes and back. docs/formats.md describes the formats."""

__all__: list[str] = []
