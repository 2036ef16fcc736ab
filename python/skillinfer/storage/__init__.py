"""Plain state to bytes and back. docs/reference/formats.md describes the formats."""

__all__: list[str] = []
