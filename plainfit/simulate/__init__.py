"""ML-PIE's experiments 1 and 2 (Nadizar et al., 2024), with simulated users."""
