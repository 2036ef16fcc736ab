"""Finding careless respondents. See docs/trust.md."""
