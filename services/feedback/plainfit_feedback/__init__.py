"""The feedback service: access, a run's life cycle, questions and answers."""
