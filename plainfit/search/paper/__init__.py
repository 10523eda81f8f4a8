"""ML-PIE's search (Nadizar et al., 2024), as published: NSGA-II over small trees."""
