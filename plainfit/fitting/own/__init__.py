"""Fitting the constants of a formula that a person typed, with no start given."""
