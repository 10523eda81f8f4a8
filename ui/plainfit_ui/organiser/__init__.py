"""A study as its organiser sees it."""
