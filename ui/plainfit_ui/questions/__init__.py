"""Pairs of formulas, and the taste that is learned from the answers."""
