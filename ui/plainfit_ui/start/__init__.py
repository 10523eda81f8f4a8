"""From a table to a running search."""
