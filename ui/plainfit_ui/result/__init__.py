"""A run's front, its charts and its downloads."""
