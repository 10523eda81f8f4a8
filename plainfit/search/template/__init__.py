"""The search for the parts of a template."""
