"""A run's life cycle, and its questions and answers."""
