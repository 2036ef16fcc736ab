"""Words and numbers as people read them, for the library, its pages and the command alike."""
