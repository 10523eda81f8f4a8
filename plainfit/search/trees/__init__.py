"""The search for decision trees, rule lists and checklists."""
