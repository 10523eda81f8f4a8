"""What a search is about: a table's rows, what accuracy means on them, and a formula's limits."""
