"""One module for each command. Its `run(options)` returns what is to be printed."""

__all__: list[str] = []
