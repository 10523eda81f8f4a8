"""Laws that regression on logarithms finds, and the textbook curves."""
