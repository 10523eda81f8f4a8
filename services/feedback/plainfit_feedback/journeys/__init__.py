"""A participant's way through a study's tables and surveys."""
