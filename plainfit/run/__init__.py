"""The one loop: how much to search, and when and what to ask."""
