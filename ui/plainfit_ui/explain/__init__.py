"""A black box's prediction, explained by a formula."""
