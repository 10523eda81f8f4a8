"""The search for short, accurate models: the generators of candidates, and their engines."""
