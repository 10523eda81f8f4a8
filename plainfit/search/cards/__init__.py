"""The search for cards: conditions with whole points, and a table of risks."""
