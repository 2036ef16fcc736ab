"""Finding careless respondents. See docs/how-it-works/trust.md."""
