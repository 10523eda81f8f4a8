"""A study's design, log and links."""
