"""Backing up the whole store to a file, and restoring it."""
