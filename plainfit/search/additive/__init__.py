"""Sums and products of effects, projected from the reference model."""
