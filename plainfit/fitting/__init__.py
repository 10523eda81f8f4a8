"""Fitting and rounding constants, and the reference model that guides a search."""
