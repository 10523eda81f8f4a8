"""A study as a participant goes through it."""
