"""The feedback service: access, studies, a run's life cycle, questions, answers and surveys."""
